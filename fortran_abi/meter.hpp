// Times the calls of one function under one name for the summary, whatever its arguments are. There are none without a
// summary.
#pragma once

#include <string_view>

#include "dispatch/log/argument_places.hpp"
#include "dispatch/log/tally.hpp"
#include "fortran_abi/frame.hpp"

namespace hoist::abi {

class Meter {
 public:
  // The one that stands before `function`, or null. `routine` is part of an exported name, such as "dtrsyl".
  static Meter* of(std::string_view routine, bool cblas, void* function);

  // What a caller's slot may point at.
  void* address() const;
  // Returns where the call goes on: to the function, or back to the caller.
  void* enter(Frame& frame);

 private:
  std::atomic<void*> function_;  // set last
  std::string_view routine_;
  bool cblas_{};
  std::atomic<bool> is_taken_;
  // These are found at the first call, since most names never have one.
  std::atomic<dispatch::TallyRow*> row_;  // set last
  std::atomic<dispatch::ArgumentPlaces> places_;
};

}  // namespace hoist::abi
