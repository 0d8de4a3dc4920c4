// How the work-groups of a panel reduction share the tiles of A, and those of the strips of its factors.
#pragma once

#include "gpu/blas/multiply_vector.hpp"

namespace hoist::gpu {

inline constexpr Index panel_width = Tiling::strip_width / 2;
inline constexpr Index aligned_rows = 32;

struct PanelShares {
  PanelShares(const Stream& stream, const DeviceView& a, Index factor_strips) {
    const Index concurrent = stream.concurrent_groups(a.precision);
    together = concurrent > factor_strips;
    const Index most_groups = together ? concurrent : 2 * stream.device().compute_units + factor_strips - 1;
    const Tiling matrix(stream, a);
    const Tiling strip(stream, a.col_block({0, 1}));
    const auto busy_groups = [&] { return matrix.groups(run_length) + factor_strips * strip.groups(run_length); };
    run_length = ceil_div(matrix.tiles, most_groups);
    while (busy_groups() > most_groups) ++run_length;
    // Groups that have no tiles still take rows when a column is brought up to date.
    groups = std::clamp(ceil_div(8 * a.rows, stream.tuning(a.precision).group_size), busy_groups(), most_groups);
    matrix_groups = matrix.groups(run_length);
    slots = matrix.slots(run_length);
    strips = matrix.strips;
  }

  // Calls `launch` with the arguments that end a panel's kernel: once if the groups can wait for each other, and
  // otherwise for each phase.
  template <class Launch>
  void for_each_launch(Index reflectors, Launch launch) const {
    const Range phases{0, 2 * reflectors + 1};
    for_each_range(phases, together ? phases.size() : 1, [&](Range some) {
      launch(slots, run_length, matrix_groups, some.begin, some.end - 1, ControlWords{together});
    });
  }

  bool together;
  Index run_length;
  Index groups;
  Index matrix_groups;
  Index slots;
  Index strips;
};

}  // namespace hoist::gpu
