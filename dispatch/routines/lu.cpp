// LU with partial pivoting, and what is done with its factors.

#include "dispatch/routines/lapack.hpp"
#include "gpu/jobs/lu_jobs.hpp"

namespace hoist::dispatch {
namespace {

// Columns of L that the inverse of a matrix too large for the device holds on the host at a time.
constexpr Index inverse_workspace_bytes = 64 << 20;

Cost factor_cost(const HostView& a, const HostView& b) {
  return lapack_cost(a.precision, elimination_terms(a) + substitution_terms(b), 1.0 / 3, 2.0 * (a.bytes() + b.bytes()),
                     std::min(a.rows, a.cols) + b.rows / 2.0, 0.7);
}

// Empty if one is out of range, which is for the CPU library to deal with.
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
  call.cpu->call(a.precision, "laswp",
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
Index finish_factor(Call& call, const HostView& a, Integers pivots, const Attempt<gpu::LuFactorization>& tried) {
  const Index steps = std::min(a.rows, a.cols);
  Index columns = tried.progress.a_columns;
  Index info = 0;
  if (columns > 0) {
    for (Index i = 0; i < steps; ++i) pivots.set(i, std::abs(tried.progress.pivots[i]));
    swap_rows(call, a.col_block({0, columns}), pivots, {columns, steps}, true);  // the rest may now choose others
    info = tried.progress.info <= columns ? tried.progress.info : 0;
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
  return finish_factor(call, a, pivots, attempt(call, factor_cost(a, {}), gpu::LuFactorization{a}));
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
  carry_out(call, gpu::TriangleFunction{a.triangle(Part::upper).transposed(), true, false});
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

// With an empty B, only the factorisation.
Info offer_lu(Call& call, const HostView& a, Integers pivots, const HostView& b) {
  if (a.empty() || !admit(call, factor_cost(a, b), a)) return std::nullopt;
  const auto tried = attempt(call, call.cost, gpu::LuFactorization{a, b});
  const bool factors_may_fit = tried.outcome == Outcome::too_large && !tried.has_written() && !b.empty();
  const Index info = factors_may_fit ? factor(call, a, pivots) : finish_factor(call, a, pivots, tried);
  if (info == 0) solve_in_steps(call, a, pivots, columns_after(b, tried.progress.b_columns));
  return info;
}

Info offer_lu_solve(Call& call, const HostView& factors, Integers pivots, const HostView& b) {
  if (b.empty() || !admit(call, solve_cost(factors, b))) return std::nullopt;
  const gpu::LuSolve problem{factors, copy_of(pivots, b.rows), b};
  if (problem.pivots.empty()) return leave_to_cpu(call);
  solve_in_steps(call, factors, pivots, columns_after(b, attempt(call, call.cost, problem).progress));
  return 0;
}

Info offer_lu_inverse(Call& call, const HostView& factors, Integers pivots) {
  const Cost cost = lapack_cost(call.precision, 2 * elimination_terms(factors), 2.0 / 3, 3.0 * factors.bytes(),
                                factors.rows / 2.0, 0.4);
  if (factors.empty() || !admit(call, cost)) return std::nullopt;
  const gpu::LuInverse problem{factors, copy_of(pivots, factors.rows)};
  if (problem.pivots.empty() || is_singular(factors)) return leave_to_cpu(call);
  const auto tried = attempt(call, cost, problem);
  if (tried.progress.columns == factors.cols) return 0;
  if (tried.has_written()) tried.progress.backup.restore();
  invert_in_steps(call, factors, pivots);
  return 0;
}

bool getrf(Reader& reader, M m, N n, Array a, Integer lda, IntegerArray pivots, IntegerArray info) {
  return offer_lapack(reader, info, offer_lu, a.matrix(m, n, lda), pivots, HostView{});
}

bool getrs(Reader& reader, Transpose op, N n, Nrhs nrhs, Array a, Integer lda, IntegerArray pivots, Array b,
           Integer ldb, IntegerArray info) {
  return offer_lapack(reader, info, offer_lu_solve, op(a.matrix(n, n, lda)), pivots, b.matrix(n, nrhs, ldb));
}

bool gesv(Reader& reader, N n, Nrhs nrhs, Array a, Integer lda, IntegerArray pivots, Array b, Integer ldb,
          IntegerArray info) {
  return offer_lapack(reader, info, offer_lu, a.matrix(n, n, lda), pivots, b.matrix(n, nrhs, ldb));
}

bool getri(Reader& reader, N n, Array a, Integer lda, IntegerArray pivots, Array work, Integer lwork,
           IntegerArray info) {
  const Workspace workspace(reader, work, lwork, n);
  return workspace.report(offer_lapack(reader, info, offer_lu_inverse, a.matrix(n, n, lda), pivots));
}

bool gecon(Reader& reader, Norm norm, N n, Array a, Integer lda, RealFactor anorm, Array rcond, Array work, Array,
           IntegerArray info) {
  return estimate_condition(reader, {gpu::ConditionProblem::Kind::lu, norm(a.matrix(n, n, lda)), anorm.value.real()},
                            rcond, work, info);
}

}  // namespace

constinit const Signature getrf_signature = signature_of<getrf>;
constinit const Signature getrs_signature = signature_of<getrs>;
constinit const Signature gesv_signature = signature_of<gesv>;
constinit const Signature getri_signature = signature_of<getri>;
constinit const Signature gecon_signature = signature_of<gecon>;

}  // namespace hoist::dispatch
