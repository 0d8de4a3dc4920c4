#include "gpu/schur/sweep.hpp"

#include "gpu/blas/elementwise.hpp"

namespace hoist::gpu {

Sweep::Sweep(Stream& stream, const SchurPair& pair, Range block, const DeviceView& shifts, bool whole)
    : stream_(stream),
      geometry_(stream.tuning(shifts.precision), shifts.precision),
      first_(whole ? 0 : block.begin),
      h_(whole ? pair.t : pair.t.block(block)),
      z_(pair.z.row_block({0, whole ? pair.z.rows : 0})),
      block_{block.begin - first_, block.end - first_},
      shifts_(stream, shifts.precision, shifts.rows, shifts.cols),
      transforms_(stream, shifts.precision, geometry_.window,
                  2 * geometry_.window * ceil_div(shifts.cols, geometry_.bulges)),
      origin_(block_.begin - (3 * geometry_.bulges - 2) - geometry_.advance) {  // so that a bulge enters at once
  copy(stream, shifts, shifts_);
}

void Sweep::run_round() {
  const auto [window, bulges, advance] = geometry_;
  const Index chains = ceil_div(shifts_.cols, bulges);
  const Index periods_above = ceil_div(std::max<Index>(origin_, 0), window + advance);
  const Index segments = 2 * (periods_above + ceil_div(std::max<Index>(h_.rows - origin_, 0), window + advance));
  const auto of_round = [&](Index round) {
    return transforms_.col_block({round % 2 * chains * window, (round % 2 + 1) * chains * window});
  };
  stream_.launch({"bulges", "chase_bulges"}, h_.precision, {chains * (1 + segments + ceil_div(z_.rows, window))},
                 {h_, z_, shifts_, of_round(rounds_), of_round(rounds_ + 1), block_.begin, block_.end, origin_,
                  -2 * periods_above, segments});
  origin_ += advance;
  ++rounds_;
}

void Sweep::advance_to(Index row) {
  while (front() + geometry_.advance <= row) run_round();
}

// The last round only applies the U that the last chain leaves.
void Sweep::finish(Index end) {
  block_.end = end - first_;
  const Index length = (ceil_div(shifts_.cols, geometry_.bulges) - 1) * (geometry_.window + geometry_.advance);
  while (origin_ - length + 2 < block_.end) run_round();
}

}  // namespace hoist::gpu
