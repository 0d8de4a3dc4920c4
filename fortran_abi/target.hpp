// Where the callers of a name are sent.
#pragma once

#include "fortran_abi/entry_point.hpp"
#include "fortran_abi/meter.hpp"

namespace hoist::abi {

struct Target {
  void* function = nullptr;
  const fallback::Library* library = nullptr;
  const EntryPoint* entry_point = nullptr;  // if one stands before the function
  Meter* meter = nullptr;                   // if one stands before that

  void* address() const {
    return meter != nullptr ? meter->address() : entry_point != nullptr ? entry_point->address() : function;
  }
  void* enter(Frame& frame) const {
    return meter != nullptr ? meter->address() : entry_point != nullptr ? entry_point->enter(frame) : function;
  }
  bool operator==(const Target&) const = default;
};

// The name must last as long as the process. `is_internal` says that the caller is the library which has the function.
Target target_before(void* function, fallback::Spelling spelling, bool is_internal = false);

}  // namespace hoist::abi
