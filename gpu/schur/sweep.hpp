// Chases a bulge for each pair of shifts through a block of T that has split from the rest (kernels/bulges.cl).
#pragma once

#include "gpu/schur/window.hpp"

namespace hoist::gpu {

class Sweep {
 public:
  // Takes a copy of the shifts. With `whole`, the rest of T and Z are updated too.
  Sweep(Stream& stream, const SchurPair& pair, Range block, const DeviceView& shifts, bool whole);

  // The rows from here on are as they were, and may be transformed among themselves.
  Index front() const { return first_ + origin_ + geometry_.window; }
  // Goes on as far as it can with its front at most at `row`.
  void advance_to(Index row);
  // Goes on to the end of the block, which has since shrunk to `end`.
  void finish(Index end);

 private:
  void run_round();

  Stream& stream_;
  ChaseGeometry geometry_;
  Index first_;  // the row of T at which H begins
  DeviceView h_;
  DeviceView z_;
  Range block_;  // within H
  Scratch shifts_;
  Scratch transforms_;  // a U for each chain, from each of two rounds
  Index origin_;        // of the first chain's last window
  Index rounds_ = 0;
};

}  // namespace hoist::gpu
