#pragma once

#include <array>
#include <vector>

#include "cli/trials/trial.hpp"

namespace hoist::cli {

// A call through the Fortran interface, with its arguments laid out and its workspace allocated.
class FortranCall {
 public:
  FortranCall(void* function, Precision precision, const Arguments& arguments, Arena& arena);
  FortranCall(const FortranCall&) = delete;
  FortranCall& operator=(const FortranCall&) = delete;

  // Throws if `info` is not zero.
  void operator()() const;

 private:
  static constexpr std::size_t most_arguments = 28;  // heevr has 23, and three hidden string lengths
  union alignas(16) Value {                          // as CUDA's complex numbers need
    std::array<double, 2> room;
    int integer;
    char letter;
  };

  Value& add_value();
  void add_integer(Index value);
  void add_scalar(Precision precision, Scalar value);
  void allocate(Workspace workspace, std::size_t position, Precision precision, Arena& arena);

  void* function_;
  std::array<void*, most_arguments> pointers_{};
  std::array<Value, most_arguments> values_{};
  std::size_t count_ = 0;
  const int* info_ = nullptr;
};

}  // namespace hoist::cli
