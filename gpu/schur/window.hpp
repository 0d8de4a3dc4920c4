// A small block on the diagonal of a Schur or Hessenberg matrix, which the host's LAPACK transforms. Such work is one
// long chain of small steps, at which a core is faster than a device.
#pragma once

#include <vector>

#include "fallback/library.hpp"
#include "gpu/runtime/session.hpp"

namespace hoist::gpu {

// T, and the Z that takes each similarity of T from the right. Z may have no rows. Both are column-major, and have
// zeros where their structure does.
struct SchurPair {
  DeviceView t;
  DeviceView z;
};

// A dense column-major matrix for the host's LAPACK.
class HostMatrix : public HostView {
 public:
  HostMatrix(Precision type, Index row_count, Index col_count);
  HostMatrix(const HostMatrix&) = delete;
  HostMatrix& operator=(const HostMatrix&) = delete;

 private:
  // Some libraries round differently at different alignments.
  struct alignas(64) Line {
    std::array<std::byte, 64> bytes;
  };
  std::vector<Line> lines_;
};

inline Scalar entry(const HostView& a, Index row, Index col = 0) {
  return load_scalar(a.precision, address_of(a, row, col));
}

class Window {
 public:
  // For blocks of up to `size` rows, which travel with `notes` columns of the caller's own.
  Window(Session& session, Precision precision, Index size, Index notes = 0);

  // Brings T(range, range) and the notes to the host, and sets U to the identity. Waits for the main stream's work so
  // far, and `meanwhile` may enqueue more.
  void fetch(const DeviceView& t, Range range, const std::function<void()>& meanwhile = [] {});
  // Keeps only a part of what was fetched, before it is changed.
  void narrow(Range range) { range_ = range; }
  // Sends back the notes, and the block as it is now, which is U' times what it was times U. The rows of T from `top`
  // on get U too. With `whole`, so do all its rows and columns, and Z.
  void commit(const SchurPair& pair, Index top, bool whole);

  HostView block() const { return block_in<std::byte>(host_); }
  HostView u() const { return u_in<std::byte>(host_); }
  HostView notes() const { return host_.col_block({size_, size_ + notes_}); }
  DeviceView notes_on_device() const { return device_.col_block({size_, size_ + notes_}); }

 private:
  template <class Memory>
  View<Memory> block_in(const View<Memory>& all) const {
    return all.block({range_.begin - origin_, range_.end - origin_});
  }
  template <class Memory>
  View<Memory> u_in(const View<Memory>& all) const {
    return block_in(all.col_block({size_ + notes_, all.cols}));
  }

  Session& session_;
  Index size_;
  Index notes_;
  HostMatrix host_;  // the block, the notes and U
  DeviceView device_;
  Index origin_ = 0;  // the first row that was fetched
  Range range_;
};

}  // namespace hoist::gpu
