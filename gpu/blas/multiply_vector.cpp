#include "gpu/blas/multiply_vector.hpp"

#include "gpu/blas/elementwise.hpp"

namespace hoist::gpu {

Tiling::Tiling(const Stream& stream, const DeviceView& a) : strips(ceil_div(a.cols, strip_width)) {
  const Tuning& tuning = stream.tuning(a.precision);
  const Index tile_rows = tuning.group_size * tuning.vector_columns / strip_width;
  longest_strip = ceil_div(a.rows, tile_rows);
  for_each_range({0, a.cols}, strip_width,
                 [&](Range strip) { tiles += ceil_div(a.stored_rows(strip).size(), tile_rows); });
}

void multiply_vector(Stream& stream, Scalar alpha, const DeviceView& a, const DeviceView& x, Scalar beta,
                     const DeviceView& y) {
  if (a.cols == 0) return scale(stream, beta, y);
  // The kernel reads down the columns in memory, whichever way A runs.
  const DeviceView stored = a.by_rows ? a.adjoint() : a;
  if (stored.part == Part::upper) {
    return multiply_vector(stream, alpha, stored.reversed(), x.rows_reversed(), beta, y.rows_reversed());
  }
  const Tiling tiling(stream, stored);
  const Index run_length = ceil_div(tiling.tiles, 4 * stream.device().compute_units);
  const Index slots = a.mirrored() || a.by_rows ? tiling.slots(run_length) : 0;
  const Scratch sums(stream, a.precision, y.rows, slots + (a.mirrored() || !a.by_rows ? tiling.strips : 0));
  if (slots > 0) fill(stream, 0, 0, sums);
  stream.launch({"matrix_vector", "matrix_vector"}, a.precision, {tiling.groups(run_length)},
                {stored, x, sums, run_length, slots});
  combine(stream, alpha, sums.col_block({0, 1}), sums.cols, y.rows, beta, y);
}

}  // namespace hoist::gpu
