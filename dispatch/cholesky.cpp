#include "dispatch/lapack_piece.hpp"
#include "dispatch/settings.hpp"

namespace hoist::dispatch {
namespace {

Cost factor_cost(const HostView& a, const HostView& b) {
  return lapack_cost(a.precision, elimination_terms(a) / 2 + substitution_terms(b), 1.0 / 6,
                     2 * (a.stored_bytes() + b.bytes()), (a.rows + b.rows) / 2.0, 0.7);
}

Index factor(Call& call, const HostView& a);

// Completes the factorisation that `tried` began, or did not.
Index finish_factor(Call& call, const HostView& a, const Attempt& tried) {
  if (tried.done()) return tried.info;
  if (tried.a_columns == 0 && !tried.should_halve(a.cols)) {
    return lapack_on_cpu(call, "potrf", uplo_of(a), a.rows, data_of(a), leading_of(a));
  }
  const Range done{0, tried.a_columns > 0 ? tried.a_columns : a.cols / 2};
  const Range rest{done.end, a.cols};
  const HostView l21 = a.block(rest, done).general();
  const Index info =
      tried.a_columns > 0 ? gpu::first_on_diagonal(a.block(done), gpu::is_not_positive) : factor(call, a.block(done));
  if (info != 0 || rest.empty()) return info;
  if (tried.a_columns == 0) carry_out(call, Solve{1, a.block(done), l21.adjoint()});  // L21 = A21 inverse(L11')
  carry_out(call, Product{-1, l21, l21.adjoint(), 1, a.block(rest).triangle(Part::lower, Diagonal::real)});
  const Index later_info = factor(call, a.block(rest));
  return later_info == 0 ? 0 : later_info + done.end;
}

Index factor(Call& call, const HostView& a) {
  return finish_factor(call, a, Attempt(call, factor_cost(a, {}), {a}, gpu::factor_cholesky_and_solve));
}

void solve_in_steps(Call& call, const HostView& l, const HostView& b) {
  carry_out(call, Solve{1, l, b});
  carry_out(call, Solve{1, l.adjoint(), b});
}

// Programs try Cholesky to learn whether a matrix is definite. Most that are not fail within a few columns, which the
// CPU finds out sooner than the device could receive them.
bool fails_early(const Call& call, const HostView& a) {
  constexpr Index columns = 32;
  if (settings().threshold || a.cols < 8 * columns) return false;
  std::array<Scalar, columns * columns> copy;
  const HostView to =
      HostView::column_major(reinterpret_cast<std::byte*>(copy.data()), a.precision, columns, columns, columns);
  copy_stored(a.as_stored().block({0, columns}), to);
  Index info = 0;
  call.cpu.call(a.precision, "potrf", {uplo_of(a), columns, data_of(to), columns, &info});
  return info != 0;
}

}  // namespace

Info offer_cholesky(Call& call, const HostView& a, const HostView& b) {
  if (a.empty() || !admit(call, factor_cost(a, b))) return std::nullopt;
  if (fails_early(call, a)) return leave_to_cpu(call);
  const Attempt tried(call, factor_cost(a, b), {a, b}, gpu::factor_cholesky_and_solve);
  const bool factor_may_fit = tried.outcome == Outcome::too_large && tried.a_columns == 0 && !b.empty();
  const Index info = factor_may_fit ? factor(call, a) : finish_factor(call, a, tried);
  if (info == 0) solve_in_steps(call, a, columns_after(b, tried.b_columns));
  return info;
}

Info offer_cholesky_solve(Call& call, const HostView& l, const HostView& b) {
  const Cost cost = solve_cost(l, b);
  if (b.empty() || !admit(call, cost)) return std::nullopt;
  solve_in_steps(call, l, columns_after(b, Attempt(call, cost, {l, b}, gpu::solve_with_cholesky).b_columns));
  return 0;
}

}  // namespace hoist::dispatch
