// The running totals behind this process's summary. Nothing here takes a lock, so they can be read while a signal holds
// a thread at any point.
//
// A call's time goes to the routine that the program called. Only the calls which that makes on the device have rows of
// their own.
#pragma once

#include "dispatch/call.hpp"
#include "dispatch/log/summary.hpp"

namespace hoist::dispatch {

using Sizes = std::array<Index, 3>;  // -1 for those that a routine lacks

struct TallyRow;

// For a name such as "dtrsyl". Null if the host is out of memory.
TallyRow* tally_row(std::string_view routine);

// A call that the program has made. It is plain data, so that the application's xerbla_ may jump or throw past it.
class OuterCall {
 public:
  // Whether the thread is within one. `frame` lies in the frame of the call that asks.
  static bool encloses(const void* frame);
  // What an entry point has done with the outer call itself, or with one that this has made.
  static void note(const Call& call, bool is_outer, const Sizes& sizes, double seconds);

  // A workspace query has no row, and only keeps the calls that it makes from being counted.
  void begin(TallyRow* row, const Sizes& sizes);
  void end();

 private:
  FrameMark mark_;
  Sizes sizes_{};
  Reason reason_ = Reason::none;
  bool on_device_ = false;
  double elsewhere_ = 0;  // the seconds that other rows and the start have taken
};

// Whether a summary has been asked for, by the settings or by begin_tally().
bool keeps_tally();
void begin_tally();

// With `open_calls`, those in progress count as far as they have come.
Summary read_tally(bool open_calls);
// For a forked child.
void reset_tally();

}  // namespace hoist::dispatch
