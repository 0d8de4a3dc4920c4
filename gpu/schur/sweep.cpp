#include "gpu/schur/sweep.hpp"

namespace hoist::gpu {

void sweep(Stream& stream, const SchurPair& pair, Range block, const DeviceView& shifts, bool whole) {
  if (shifts.empty()) return;
  const Precision precision = pair.t.precision;
  const ChaseGeometry geometry(stream.device(), stream.tuning(precision), precision);
  const auto [window, bulges, advance] = geometry;
  const Index period = window + advance;
  const Index chains = ceil_div(shifts.cols, bulges);
  const DeviceView h = whole ? pair.t : pair.t.block(block);
  const Range active = whole ? block : Range{0, block.size()};
  const Index z_tiles = whole ? ceil_div(pair.z.rows, window) : 0;
  const Scratch even(stream, precision, window, chains * window);
  const Scratch odd(stream, precision, window, chains * window);

  // The first bulge enters in the first step, and a last round applies the U that the last chain leaves.
  const Index first = active.begin - (3 * bulges - 2) - advance;
  for (Index round = 0, origin = first; origin - (chains - 1) * period + 2 < active.end; ++round, origin += advance) {
    const Index periods_above = ceil_div(std::max<Index>(origin, 0), period);
    const Index segments = 2 * (periods_above + ceil_div(std::max<Index>(h.rows - origin, 0), period));
    stream.launch({"bulges", "chase_bulges"}, precision, {chains * (1 + segments + z_tiles)},
                  {h, pair.z, shifts, round % 2 == 0 ? even : odd, round % 2 == 0 ? odd : even, active.begin,
                   active.end, origin, -2 * periods_above, segments});
  }
}

}  // namespace hoist::gpu
