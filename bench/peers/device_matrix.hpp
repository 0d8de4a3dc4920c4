// Device memory the way a plain CUDA program uses it: synchronous copies from ordinary memory, and buffers that are
// kept.
#pragma once

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

namespace peer {

// All three CUDA libraries report success as zero. The benchmark survives the abort and reports it.
template <class Status>
void check(Status status, int line = __builtin_LINE(), const char* function = __builtin_FUNCTION()) {
  if (status == Status{}) return;
  std::fprintf(stderr, "cuda_peer: error %d in %s, line %d\n", static_cast<int>(status), function, line);
  std::abort();
}

template <class Handle, class Status>
Handle create(Status (*function)(Handle*)) {
  Handle handle{};
  check(function(&handle));
  return handle;
}

inline cublasHandle_t blas() {
  static auto* const handle = create(cublasCreate);
  return handle;
}

inline cusolverDnHandle_t solver() {
  static auto* const handle = create(cusolverDnCreate);
  return handle;
}

// The i-th buffer alive at any time reuses the memory of the i-th before it.
class Buffer {
 public:
  explicit Buffer(std::size_t bytes) {
    if (alive == blocks.size()) blocks.emplace_back();
    Block& block = blocks[alive++];
    if (block.bytes <= bytes) {
      check(cudaFree(block.memory));
      block.bytes = bytes + 1;
      check(cudaMalloc(&block.memory, block.bytes));
    }
    memory_ = block.memory;
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { --alive; }

  void* memory() const { return memory_; }

 private:
  struct Block {
    void* memory;
    std::size_t bytes;
  };
  static inline std::vector<Block> blocks;
  static inline std::size_t alive = 0;
  void* memory_;
};

// Its leading dimension is its number of rows.
template <class T>
class DeviceMatrix {
 public:
  explicit DeviceMatrix(int row_count, int col_count = 1)
      : rows(row_count), cols(col_count), buffer_(sizeof(T) * rows * cols) {}
  DeviceMatrix(int row_count, int col_count, const T* host, int ld) : DeviceMatrix(row_count, col_count) {
    upload(host, ld);
  }

  operator T*() const { return static_cast<T*>(buffer_.memory()); }
  void upload(const T* host, int ld) const { copy(*this, rows, host, ld, cudaMemcpyHostToDevice); }
  void download(T* host, int ld = 0) const { copy(host, ld, *this, rows, cudaMemcpyDeviceToHost); }

  const int rows;
  const int cols;

 private:
  void copy(T* to, int to_ld, const T* from, int from_ld, cudaMemcpyKind kind) const {
    const std::size_t column = sizeof(T) * rows;
    check(cols <= 1 || to_ld == from_ld
              ? cudaMemcpy(to, from, column * cols, kind)
              : cudaMemcpy2D(to, sizeof(T) * to_ld, from, sizeof(T) * from_ld, column, cols, kind));
  }

  Buffer buffer_;
};

}  // namespace peer
