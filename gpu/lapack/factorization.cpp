#include "gpu/lapack/factorization.hpp"

namespace hoist::gpu {
namespace {

// Flops that one compute unit gets through while a panel kernel takes one column.
constexpr double flops_beside_a_column = 1.2e6;

}  // namespace

Index block_width(const Stream& stream, Precision precision, Index steps) {
  const Index group = std::max<Index>(stream.tuning(precision).group_size, 64);
  return steps > 24 * group ? 2 * group : group;
}

Schedule::Schedule(Session& session, Factorization& factorization, OnFinal on_final)
    : session_(session),
      f_(factorization),
      on_final_(std::move(on_final)),
      width_(block_width(session.main, f_.matrix().precision, f_.steps())) {}

void Schedule::add_slab(Range slab) {
  const Range pivots{slab.begin, std::min(slab.end, f_.steps())};
  if (slab.begin > 0) f_.apply(session_.main, {0, std::min(slab.begin, f_.steps())}, slab);
  if (!pivots.empty()) f_.factor_block(session_.main, {slab.begin, std::min(slab.begin + width_, pivots.end)});
  for_each_range(pivots, width_, [&](Range block) {
    report(block);
    advance(block, {block.end, std::min(block.end + width_, pivots.end)}, slab.end);
  });
  report({std::max(pivots.end, slab.begin), slab.end});
}

void Schedule::report(Range columns) {
  if (on_final_ && !columns.empty()) on_final_(columns, session_.main.mark());
}

// Applies `block` up to column `end` and factors `next`. A block is a long chain of small steps on a few compute
// units, so the others meanwhile take as much of the update as fits in that time (look-ahead).
void Schedule::advance(Range block, Range next, Index end) {
  Stream& main = session_.main;
  Stream& side = session_.side;
  if (next.empty()) {
    f_.update_left(main, block);
    return apply(main, block, {block.end, end});
  }
  const Index units = main.device().compute_units;
  const Index spared = std::clamp<Index>(f_.units_needed(main, next), 1, std::max<Index>(units * 3 / 4, 1));
  const double flops_per_column = flops_per_term(f_.matrix().precision) * (f_.matrix().rows - block.end);
  const auto beside = static_cast<Index>(flops_beside_a_column * (units - spared) / flops_per_column);
  const Index split = std::min(next.end + round_up(beside + 1, width_), end);

  f_.apply(main, block, next);
  side.wait(main.mark());
  side.spared_units = spared;
  apply(side, block, {next.end, split});
  f_.update_left(side, block);
  side.spared_units = 0;
  const Event side_done = side.mark();
  f_.factor_block(main, next);
  apply(main, block, {split, end});
  main.wait(side_done);
}

void Schedule::apply(Stream& stream, Range block, Range columns) {
  if (!columns.empty()) f_.apply(stream, block, columns);
}

void factor(Session& session, Factorization& factorization) {
  Schedule(session, factorization, nullptr).add_slab({0, factorization.matrix().cols});
}

void launch_panel(Stream& stream, const DeviceView& panel, Index rows_per_block, const PanelLaunch& launch) {
  const Index blocks = ceil_div(panel.rows, rows_per_block);
  const Index groups = std::min(blocks, mailbox_groups(stream.device()));
  const Index concurrent = stream.messaging_groups(panel.precision);
  const bool together = blocks <= std::min(groups, concurrent);
  const Index steps = panel.cols + 1;
  const Index first_stamp = stream.new_stamps(steps);
  for_each_range({0, steps}, together ? steps : 1, [&](Range range) {
    launch({groups}, range.begin, range.end - 1, first_stamp, {together && groups > 1});
  });
}

}  // namespace hoist::gpu
