#include "dispatch/lapack_piece.hpp"

namespace hoist::dispatch {
namespace {

// Columns of L that the inverse of a matrix too large for the device holds on the host at a time.
constexpr Index inverse_workspace_bytes = 64 << 20;

Cost factor_cost(const HostView& a, const HostView& b) {
  return lapack_cost(a.precision, elimination_terms(a) + substitution_terms(b), 1.0 / 3, 2.0 * (a.bytes() + b.bytes()),
                     std::min(a.rows, a.cols) + b.rows / 2.0, 0.7);
}

// Empty if one is out of range, which is for OpenBLAS to deal with.
std::vector<gpu::Pivot> copy_of(Integers pivots, Index n) {
  std::vector<gpu::Pivot> copy(n);
  for (Index i = 0; i < n; ++i) {
    if (pivots[i] < 1 || pivots[i] > n) return {};
    copy[i] = static_cast<gpu::Pivot>(pivots[i]);
  }
  return copy;
}

void swap_rows(Call& call, const HostView& a, Integers pivots, Range steps, bool backward = false) {
  if (a.empty() || steps.empty()) return;
  call.cpu.call(a.precision, "laswp",
                {a.cols, data_of(a), leading_of(a), steps.begin + 1, steps.end, pivots.data, backward ? -1 : 1});
}

Index factor(Call& call, const HostView& a, Integers pivots);

// Completes the factorisation of A, whose first columns are factored as if they stood alone.
Index factor_after(Call& call, const HostView& a, Integers pivots, Index columns) {
  const Range done{0, std::min(columns, a.rows)};
  const Range right{columns, a.cols};
  const Range below{done.end, a.rows};
  if (right.empty()) return 0;
  swap_rows(call, a.col_block(right), pivots, done);
  carry_out(call, Solve{1, a.block(done).triangle(Part::lower, Diagonal::unit), a.block(done, right)});
  if (below.empty()) return 0;
  carry_out(call, Product{-1, a.block(below, done), a.block(done, right), 1, a.block(below, right)});
  const Index info = factor(call, a.block(below, right), pivots.from(columns));
  const Range rest{columns, std::min(a.rows, a.cols)};
  for (Index i = rest.begin; i < rest.end; ++i) pivots.set(i, pivots[i] + columns);
  swap_rows(call, a.col_block(done), pivots, rest);
  return info == 0 ? 0 : info + columns;
}

// Completes the factorisation that `tried` began, or did not.
Index finish_factor(Call& call, const HostView& a, Integers pivots, const Attempt& tried) {
  const Index steps = std::min(a.rows, a.cols);
  Index columns = tried.a_columns;
  Index info = 0;
  if (columns > 0) {
    for (Index i = 0; i < steps; ++i) pivots.set(i, std::abs(tried.pivots[i]));
    swap_rows(call, a.col_block({0, columns}), pivots, {columns, steps}, true);  // the rest may now choose others
    info = tried.info <= columns ? tried.info : 0;
  } else if (tried.should_halve(a.cols)) {
    columns = std::min(a.cols / 2, steps);
    info = factor(call, a.col_block({0, columns}), pivots);
  } else {
    return lapack_on_cpu(call, "getrf", a.rows, a.cols, data_of(a), leading_of(a), pivots.data);
  }
  const Index later_info = factor_after(call, a, pivots, columns);
  return info != 0 ? info : later_info;
}

Index factor(Call& call, const HostView& a, Integers pivots) {
  return finish_factor(call, a, pivots, Attempt(call, factor_cost(a, {}), {a}, gpu::factor_lu_and_solve));
}

void solve_in_steps(Call& call, const HostView& factors, Integers pivots, const HostView& b) {
  const bool transposed = factors.by_rows;
  if (!transposed) swap_rows(call, b, pivots, {0, b.rows});
  carry_out(call, Solve{1, factors.triangle(Part::lower, transposed ? Diagonal::stored : Diagonal::unit), b});
  carry_out(call, Solve{1, factors.triangle(Part::upper, transposed ? Diagonal::unit : Diagonal::stored), b});
  if (transposed) swap_rows(call, b, pivots, {0, b.rows}, true);
}

// LAPACK's method with wide blocks: X L = inverse(U), from the last columns back.
void invert_in_steps(Call& call, const HostView& a, Integers pivots) {
  const Index n = a.rows;
  const Index size = size_of(a.precision);
  const Index wanted_bytes = std::clamp<Index>(inverse_workspace_bytes, n * size, a.bytes());
  const std::unique_ptr<std::byte[]> roomy(new (std::nothrow) std::byte[wanted_bytes]);
  const std::span workspace = roomy ? std::span(roomy.get(), wanted_bytes) : call.workspace;
  const Index width = std::ssize(workspace) / (n * size);
  invert_triangle(call, a.triangle(Part::upper).transposed());
  for (Index end = n; end > 0; end -= width) {
    const Range block{std::max<Index>(end - width, 0), end};
    const Range after{end, n};
    const HostView l = HostView::column_major(workspace.data(), a.precision, n, block.size(), n);
    for (Index j = block.begin; j < end; ++j) {
      std::memcpy(address_of(l, j + 1, j - block.begin), address_of(a, j + 1, j), (n - j - 1) * size);
      std::memset(address_of(a, j + 1, j), 0, (n - j - 1) * size);
    }
    if (!after.empty()) carry_out(call, Product{-1, a.col_block(after), l.row_block(after), 1, a.col_block(block)});
    carry_out(call, Solve{1, l.row_block(block).triangle(Part::lower, Diagonal::unit).transposed(),
                          a.col_block(block).transposed()});
  }
  for (Index j = n - 1; j >= 0; --j) {
    if (pivots[j] - 1 != j) std::swap_ranges(address_of(a, 0, j), address_of(a, n, j), address_of(a, 0, pivots[j] - 1));
  }
}

}  // namespace

Info offer_lu(Call& call, const HostView& a, Integers pivots, const HostView& b) {
  if (a.empty() || !admit(call, factor_cost(a, b), a)) return std::nullopt;
  const Attempt tried(call, factor_cost(a, b), {a, b}, gpu::factor_lu_and_solve);
  const bool factors_may_fit = tried.outcome == Outcome::too_large && tried.a_columns == 0 && !b.empty();
  const Index info = factors_may_fit ? factor(call, a, pivots) : finish_factor(call, a, pivots, tried);
  if (info == 0) solve_in_steps(call, a, pivots, columns_after(b, tried.b_columns));
  return info;
}

Info offer_lu_solve(Call& call, const HostView& factors, Integers pivots, const HostView& b) {
  if (b.empty() || !admit(call, solve_cost(factors, b))) return std::nullopt;
  const gpu::Operands operands{.a = factors, .b = b, .pivots = copy_of(pivots, b.rows)};
  if (operands.pivots.empty()) return leave_to_cpu(call);
  const Attempt tried(call, solve_cost(factors, b), operands, gpu::solve_with_lu);
  solve_in_steps(call, factors, pivots, columns_after(b, tried.b_columns));
  return 0;
}

Info offer_lu_inverse(Call& call, const HostView& factors, Integers pivots) {
  const Cost cost = lapack_cost(call.precision, 2 * elimination_terms(factors), 2.0 / 3, 3.0 * factors.bytes(),
                                factors.rows / 2.0, 0.4);
  if (factors.empty() || !admit(call, cost)) return std::nullopt;
  const gpu::Operands operands{.a = factors, .pivots = copy_of(pivots, factors.rows)};
  if (operands.pivots.empty() || gpu::first_on_diagonal(factors, gpu::is_zero) != 0) return leave_to_cpu(call);
  const Attempt tried(call, cost, operands, gpu::invert_with_lu);
  if (tried.a_columns == factors.cols) return 0;
  if (tried.a_columns > 0) tried.backup.restore();
  invert_in_steps(call, factors, pivots);
  return 0;
}

}  // namespace hoist::dispatch
