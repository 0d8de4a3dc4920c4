#pragma once

#include <cstdint>

namespace hoist {

// A member of something on the stack of a call in progress, by which later calls of its thread know that they are
// nested. The application's xerbla_ may jump or throw past that frame, so a pointer to it proves nothing.
class FrameMark {
 public:
  void set() { token_ = expected(); }
  void clear() { token_ = 0; }
  // `inner` lies in the frame of the later call.
  __attribute__((no_sanitize("address"))) bool encloses(const void* inner) const {
    return static_cast<const void*>(this) > inner && token_ == expected();
  }

 private:
  std::uintptr_t expected() const { return ~reinterpret_cast<std::uintptr_t>(this); }

  volatile std::uintptr_t token_ = 0;
};

}  // namespace hoist
