#include "gpu/blas/multiply_vector.hpp"

#include "gpu/blas/elementwise.hpp"

namespace hoist::gpu {

void multiply_vector(Stream& stream, Scalar alpha, const DeviceView& a, const DeviceView& x, Scalar beta,
                     const DeviceView& y) {
  if (a.cols == 0) return scale(stream, beta, y);
  // The kernel reads down the columns in memory, whichever way A runs.
  const DeviceView stored = a.by_rows ? a.transposed().conjugated(a.rest == Rest::hermitian) : a;
  const Tuning& tuning = stream.tuning(a.precision);
  const Index strips = ceil_div(stored.cols, tuning.vector_columns);
  const Index runs =
      std::clamp<Index>(8 * stream.device().compute_units / strips, 1, ceil_div(stored.rows, 2 * tuning.group_size));
  const Index along = a.mirrored() || !a.by_rows ? strips : 0;
  const Index across = a.mirrored() || a.by_rows ? runs : 0;

  const Scratch sums(stream, a.precision, y.rows, along + across);
  const auto terms = [&](Range range) { return sums.block({0, range.empty() ? 0 : y.rows}, range); };
  stream.launch({"matrix_vector", "matrix_vector"}, a.precision, {strips, runs},
                {stored, x, terms({0, along}), terms({along, along + across})});
  combine(stream, alpha, sums.col_block({0, 1}), sums.cols, y.rows, beta, y);
}

}  // namespace hoist::gpu
