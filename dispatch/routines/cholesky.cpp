// Cholesky's factorisation, and what is done with its factor. The views are lower triangles.

#include "dispatch/routines/lapack.hpp"
#include "dispatch/settings.hpp"
#include "gpu/jobs/cholesky_jobs.hpp"

namespace hoist::dispatch {
namespace {

Cost factor_cost(const HostView& a, const HostView& b) {
  return lapack_cost(a.precision, elimination_terms(a) / 2 + substitution_terms(b), 1.0 / 6,
                     2 * (a.stored_bytes() + b.bytes()), (a.rows + b.rows) / 2.0, 0.7);
}

Index factor(Call& call, const HostView& a);

// Completes the factorisation that `tried` began, or did not.
Index finish_factor(Call& call, const HostView& a, const Attempt<gpu::CholeskyFactorization>& tried) {
  if (tried.done()) return tried.progress.info;
  if (!tried.has_written() && !tried.should_halve(a.cols)) {
    return lapack_on_cpu(call, "potrf", uplo_of(a), a.rows, data_of(a), leading_of(a));
  }
  const Range done{0, tried.has_written() ? tried.progress.a_columns : a.cols / 2};
  const Range rest{done.end, a.cols};
  const HostView l21 = a.block(rest, done).general();
  const Index info =
      tried.has_written() ? gpu::first_on_diagonal(a.block(done), gpu::is_not_positive) : factor(call, a.block(done));
  if (info != 0 || rest.empty()) return info;
  if (!tried.has_written()) carry_out(call, Solve{1, a.block(done), l21.adjoint()});  // L21 = A21 inverse(L11')
  carry_out(call, Product{-1, l21, l21.adjoint(), 1, a.block(rest).triangle(Part::lower, Diagonal::real)});
  const Index later_info = factor(call, a.block(rest));
  return later_info == 0 ? 0 : later_info + done.end;
}

Index factor(Call& call, const HostView& a) {
  return finish_factor(call, a, attempt(call, factor_cost(a, {}), gpu::CholeskyFactorization{a}));
}

void solve_in_steps(Call& call, const HostView& l, const HostView& b) {
  carry_out(call, Solve{1, l, b});
  carry_out(call, Solve{1, l.adjoint(), b});
}

// Programs try Cholesky to learn whether a matrix is definite. Most that are not fail within a few columns, which the
// CPU finds out sooner than the device could receive them, let alone start.
bool fails_early(const Call& call, const HostView& a) {
  constexpr Index columns = 32;
  if (settings().threshold || a.cols < 16 * columns || call.cpu == nullptr || settings().device == "none") return false;
  std::array<Scalar, columns * columns> copy;
  const HostView to =
      HostView::column_major(reinterpret_cast<std::byte*>(copy.data()), a.precision, columns, columns, columns);
  copy_stored(a.as_stored().block({0, columns}), to);
  Index info = 0;
  call.cpu->call(a.precision, "potrf", {uplo_of(a), columns, data_of(to), columns, &info});
  return info != 0;
}

Info offer_cholesky(Call& call, const HostView& a, const HostView& b) {
  if (a.empty() || fails_early(call, a) || !admit(call, factor_cost(a, b))) return std::nullopt;
  const auto tried = attempt(call, call.cost, gpu::CholeskyFactorization{a, b});
  const bool factor_may_fit = tried.outcome == Outcome::too_large && !tried.has_written() && !b.empty();
  const Index info = factor_may_fit ? factor(call, a) : finish_factor(call, a, tried);
  if (info == 0) solve_in_steps(call, a, columns_after(b, tried.progress.b_columns));
  return info;
}

Info offer_cholesky_solve(Call& call, const HostView& l, const HostView& b) {
  const Cost cost = solve_cost(l, b);
  if (b.empty() || !admit(call, cost)) return std::nullopt;
  solve_in_steps(call, l, columns_after(b, attempt(call, cost, gpu::CholeskySolve{l, b}).progress));
  return 0;
}

bool potrf(Reader& reader, Uplo uplo, N n, Array a, Integer lda, IntegerArray info) {
  return offer_lapack(reader, info, offer_cholesky, lower_triangle(a, n, lda, uplo, Diagonal::real), HostView{});
}

bool potrs(Reader& reader, Uplo uplo, N n, Nrhs nrhs, Array a, Integer lda, Array b, Integer ldb, IntegerArray info) {
  return offer_lapack(reader, info, offer_cholesky_solve, lower_triangle(a, n, lda, uplo), b.matrix(n, nrhs, ldb));
}

bool posv(Reader& reader, Uplo uplo, N n, Nrhs nrhs, Array a, Integer lda, Array b, Integer ldb, IntegerArray info) {
  return offer_lapack(reader, info, offer_cholesky, lower_triangle(a, n, lda, uplo, Diagonal::real),
                      b.matrix(n, nrhs, ldb));
}

bool potri(Reader& reader, Uplo uplo, N n, Array a, Integer lda, IntegerArray info) {
  return offer_lapack(reader, info, offer_triangle_function,
                      gpu::TriangleFunction{lower_triangle(a, n, lda, uplo), true, true});
}

bool lauum(Reader& reader, Uplo uplo, N n, Array a, Integer lda, IntegerArray info) {
  return offer_lapack(reader, info, offer_triangle_function,
                      gpu::TriangleFunction{lower_triangle(a, n, lda, uplo), false, true});
}

bool pocon(Reader& reader, Uplo uplo, N n, Array a, Integer lda, RealFactor anorm, Array rcond, Array work, Array,
           IntegerArray info) {
  return estimate_condition(
      reader, {gpu::ConditionProblem::Kind::cholesky, lower_triangle(a, n, lda, uplo), anorm.value.real()}, rcond, work,
      info);
}

}  // namespace

constinit const Signature potrf_signature = signature_of<potrf>;
constinit const Signature potrs_signature = signature_of<potrs>;
constinit const Signature posv_signature = signature_of<posv>;
constinit const Signature potri_signature = signature_of<potri>;
constinit const Signature lauum_signature = signature_of<lauum>;
constinit const Signature pocon_signature = signature_of<pocon>;

}  // namespace hoist::dispatch
