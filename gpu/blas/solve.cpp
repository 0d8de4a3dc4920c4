#include "gpu/blas/solve.hpp"

#include "gpu/blas/multiply.hpp"

namespace hoist::gpu {
namespace {

// B -= L X
void eliminate(Stream& stream, const DeviceView& l, const DeviceView& x, const DeviceView& b) {
  constexpr Index few_columns = 8;
  if (b.cols > few_columns || x.part != Part::all) return multiply(stream, -1, l, x, 1, b);
  const Index rows_of_a_group = stream.tuning(b.precision).group_size / elimination_slices;
  stream.launch({"substitute", "eliminate"}, b.precision, {ceil_div(b.rows, rows_of_a_group), b.cols}, {l, x, b});
}

}  // namespace

void solve(Stream& stream, const DeviceView& a, const DeviceView& b) {
  if (b.empty()) return;
  if (a.part == Part::upper) return solve(stream, a.reversed(), b.rows_reversed());
  const Tuning& tuning = stream.tuning(b.precision);
  if (a.rows <= substitution_rows(tuning)) {
    return stream.launch({"substitute", "substitute"}, b.precision, {ceil_div(b.cols, substitution_columns(tuning))},
                         {a, b.general(), ControlWords{stream.watches_factors(b.precision)}});
  }
  const auto [top, bottom] = halves({0, a.rows}, substitution_rows(tuning));
  const Range nonzero = b.transposed().stored_rows(top);
  const DeviceView x1 = b.block(top, nonzero);
  solve(stream, a.block(top), x1);
  eliminate(stream, a.block(bottom, top).general(), x1, b.block(bottom, nonzero).general());  // B2 -= L21 X1
  solve(stream, a.block(bottom), b.row_block(bottom));
}

}  // namespace hoist::gpu
