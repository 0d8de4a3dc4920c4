// A routine that has a device form, as one CPU library's callers reach it under one name.
#pragma once

#include <algorithm>

#include "dispatch/catalogue.hpp"
#include "fallback/library.hpp"
#include "fortran_abi/frame.hpp"

namespace hoist::abi {

// While the program has turned Hoist off (control.cpp), entry points and meters only forward.
constinit inline std::atomic<bool> is_disabled = false;

class EntryPoint {
 public:
  // The one that stands before `forwarded`. Null if every call would be forwarded anyway.
  static const EntryPoint* of(dispatch::TypedRoutine routine, bool cblas, const fallback::Library& cpu,
                              void* forwarded);

  // The one with this address(), or null.
  static const EntryPoint* at(const void* address);

  void* forwarded() const { return forwarded_; }
  // What a caller's slot may point at.
  void* address() const;

  // Returns where the call goes on: to the CPU library, or back to the caller.
  void* enter(Frame& frame) const { return !logged_ && is_small(frame) ? forwarded_ : route(frame); }

 private:
  // No routine has more work than its square case whose order is the geometric mean of three sizes. The largest stands
  // in for those that it repeats, and for nrhs, since one right-hand side does not make a factorisation small. Only the
  // lower half of each is read, which at worst forwards a call that has billions of rows.
  bool is_small(const Frame& frame) const {
    std::array<double, 3> sizes{};
#pragma GCC unroll 3
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      const std::uintptr_t word = frame.word_at(places_[i]);
      auto size = static_cast<std::uint32_t>(word);
      if (!cblas_) std::memcpy(&size, reinterpret_cast<const void*>(word), sizeof size);
      sizes[i] = size;
    }
    const double largest = std::max({sizes[0], sizes[1], sizes[2]});
    return sizes[0] * (factors_ > 1 ? sizes[1] : largest) * (factors_ > 2 ? sizes[2] : largest) < small_volume_;
  }
  void* route(Frame& frame) const;

  void* forwarded_{};
  double small_volume_{};
  std::array<std::uint16_t, 3> places_{};  // of the sizes in the frame; the last is repeated if there are fewer
  std::uint8_t factors_{};                 // the sizes before nrhs
  bool cblas_{};
  bool logged_{};
  dispatch::TypedRoutine routine_{};
  std::atomic<const fallback::Library*> cpu_;  // set last
};

}  // namespace hoist::abi
