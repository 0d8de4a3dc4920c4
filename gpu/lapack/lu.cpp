#include "gpu/lapack/lu.hpp"

#include "gpu/blas/multiply.hpp"
#include "gpu/blas/solve.hpp"
#include "gpu/lapack/triangle.hpp"

namespace hoist::gpu {
namespace {

constexpr Precision word = Precision::s;  // for scratch that holds 32-bit integers

}  // namespace

void swap_rows(Stream& stream, const DeviceView& a, const DeviceView& pivots, Range steps, bool backward) {
  stream.launch({"lu", "swap_rows"}, a.precision, {ceil_div(a.cols, swap_columns)},
                {a, pivots.memory, steps.begin, steps.end, backward});
}

Lu::Lu(Session& session, const DeviceView& a) : Factorization(a), pivots_(session.allocate(word, steps(), 1)) {}

Index Lu::units_needed(const Stream& stream, Range block) const {
  return std::max<Index>(ceil_div(a_.rows - block.begin, stream.tuning(a_.precision).group_size), 32);
}

void Lu::factor_panel(Stream& stream, Range panel) {
  const DeviceView a = a_.block({panel.begin, a_.rows}, panel);
  const Scratch positions(stream, word, a.rows, 1);
  launch_panel(stream, a, stream.tuning(a.precision).group_size, [&](Grid grid, auto... steps) {
    stream.launch({"lu", "lu_panel"}, a.precision, grid, {a, panel.begin, pivots_.memory, positions.memory, steps...});
  });
}

void Lu::factor_block(Stream& stream, Range block) {
  for_each_range(block, lu_width(stream.tuning(a_.precision), a_.precision), [&](Range panel) {
    factor_panel(stream, panel);
    swap_rows(stream, a_.col_block(block), pivots_, panel);
    eliminate(stream, panel, {panel.end, block.end});
  });
}

void Lu::eliminate(Stream& stream, Range factored, Range columns) {
  const Range below{factored.end, a_.rows};
  const DeviceView u12 = a_.block(factored, columns);
  solve(stream, a_.block(factored).triangle(Part::lower, Diagonal::unit), u12);                // U12 = inverse(L11) A12
  multiply_promptly(stream, -1, a_.block(below, factored), u12, 1, a_.block(below, columns));  // A22 -= L21 U12
}

void Lu::apply(Stream& stream, Range factored, Range columns) {
  swap_rows(stream, a_.col_block(columns), pivots_, factored);
  eliminate(stream, factored, columns);
}

void Lu::update_left(Stream& stream, Range block) { swap_rows(stream, a_.col_block({0, block.begin}), pivots_, block); }

void solve_with_triangles(Stream& stream, const DeviceView& factors, const DeviceView& b) {
  const bool transposed = factors.by_rows;
  solve(stream, factors.triangle(Part::lower, transposed ? Diagonal::stored : Diagonal::unit), b);
  solve(stream, factors.triangle(Part::upper, transposed ? Diagonal::unit : Diagonal::stored), b);
}

void solve_with_lu(Stream& stream, const DeviceView& factors, const DeviceView& pivots, const DeviceView& b) {
  if (!factors.by_rows) swap_rows(stream, b, pivots, {0, b.rows});
  solve_with_triangles(stream, factors, b);
  if (factors.by_rows) swap_rows(stream, b, pivots, {0, b.rows}, true);
}

void invert_with_lu(Stream& stream, const DeviceView& factors, const DeviceView& pivots, const DeviceView& x) {
  // X = inverse(U) inverse(L) P, by solves from the right: as in LAPACK, X A is close to the identity.
  invert_lower(stream, factors.triangle(Part::upper).transposed(), x.transposed());
  solve(stream, factors.triangle(Part::lower, Diagonal::unit).transposed(), x.transposed());
  swap_rows(stream, x.transposed(), pivots, {0, x.cols}, true);
}

}  // namespace hoist::gpu
