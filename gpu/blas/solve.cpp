#include "gpu/blas/solve.hpp"

#include "gpu/blas/multiply.hpp"

namespace hoist::gpu {

void solve(Stream& stream, const DeviceView& a, const DeviceView& b) {
  if (b.empty()) return;
  if (a.part == Part::upper) return solve(stream, a.reversed(), b.rows_reversed());
  const Tuning& tuning = stream.tuning(b.precision);
  if (a.rows <= substitution_rows(tuning)) {
    return stream.launch({"substitute", "substitute"}, b.precision,
                         {ceil_div(b.cols, substitution_columns(tuning, b.precision))}, {a, b});
  }
  const auto [top, bottom] = halves({0, a.rows}, substitution_rows(tuning));
  solve(stream, a.block(top), b.row_block(top));
  multiply(stream, -1, a.block(bottom, top).general(), b.row_block(top), 1, b.row_block(bottom));  // B2 -= L21 X1
  solve(stream, a.block(bottom), b.row_block(bottom));
}

}  // namespace hoist::gpu
