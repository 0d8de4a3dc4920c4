// Symmetric and Hermitian indefinite systems, and pivoted Cholesky.

#include "dispatch/routines/lapack.hpp"
#include "gpu/jobs/symmetric_pivoting_jobs.hpp"

namespace hoist::dispatch {
namespace {

// LAPACK's panels are products with a vector, and its sytrs and sytri consist of those.
constexpr double panel_efficiency = 0.1;
constexpr double unblocked_efficiency = 0.02;

// Between LAPACK's pivots and the swaps of gpu::as_lower(A), either way.
Index counterpart(const HostView& a, Index pivot) {
  return a.part == Part::lower ? pivot : pivot > 0 ? a.rows + 1 - pivot : -(a.rows + 1 + pivot);
}
Index step_of(const HostView& a, Index k) { return counterpart(a, k + 1) - 1; }

// Empty if sytrf could not have given these pivots or if one is zero, which is for the CPU library to deal with.
gpu::Swaps swaps_of(const HostView& factors, Integers pivots) {
  gpu::Swaps swaps(factors.rows);
  bool begins_block = false;
  for (Index k = 0; k < factors.rows; ++k) {
    const Index place = step_of(factors, k);
    const Index swap = counterpart(factors, pivots[place]);
    const Scalar pivot = load_scalar(factors.precision, address_of(factors, place, place));
    if (std::abs(swap) <= k || std::abs(swap) > factors.rows || (begins_block && swap != swaps[k - 1]) ||
        (swap > 0 && (factors.diagonal == Diagonal::real ? pivot.real() : pivot) == 0.0))
      return {};
    swaps[k] = static_cast<std::int32_t>(swap);
    begins_block = swap < 0 && !begins_block;
  }
  return begins_block ? gpu::Swaps() : swaps;
}

Cost factor_cost(const HostView& a, const HostView& b) {
  return lapack_cost(a.precision, elimination_terms(a) / 2 + substitution_terms(b), 1.0 / 6,
                     3 * (a.stored_bytes() + b.bytes()), 2.0 * a.rows + b.rows / 2.0, panel_efficiency);
}

Info offer_factorization(Call& call, const HostView& a, Integers pivots, const HostView& b) {
  if (a.empty() || !admit(call, factor_cost(a, b))) return std::nullopt;
  const auto result = run_whole(call, gpu::IndefiniteFactorization{a, b});
  if (!result) return std::nullopt;
  for (Index k = 0; k < a.rows; ++k) pivots.set(step_of(a, k), counterpart(a, result->pivots.swaps[k]));
  return result->pivots.stop == 0 ? 0 : counterpart(a, result->pivots.stop);
}

Info offer_solve(Call& call, const HostView& factors, Integers pivots, const HostView& b, Cost cost) {
  if (factors.empty() || !admit(call, cost)) return std::nullopt;
  const gpu::IndefiniteSolve problem{factors, swaps_of(factors, pivots), b};
  if (problem.swaps.empty()) return leave_to_cpu(call);
  return run_whole(call, problem) ? Info(0) : std::nullopt;
}

template <Rest rest>
bool sytrf(Reader& reader, Uplo uplo, N n, Array a, Integer lda, IntegerArray pivots, Array work, Integer lwork,
           IntegerArray info) {
  const Workspace workspace(reader, work, lwork, 1);
  return workspace.report(
      offer_lapack(reader, info, offer_factorization, mirrored<rest>(a, n, lda, uplo), pivots, HostView{}));
}

template <Rest rest>
bool sysv(Reader& reader, Uplo uplo, N n, Nrhs nrhs, Array a, Integer lda, IntegerArray pivots, Array b, Integer ldb,
          Array work, Integer lwork, IntegerArray info) {
  const Workspace workspace(reader, work, lwork, 1);
  return workspace.report(
      offer_lapack(reader, info, offer_factorization, mirrored<rest>(a, n, lda, uplo), pivots, b.matrix(n, nrhs, ldb)));
}

bool offer_right_hand_sides(Reader& reader, const HostView& factors, Integers pivots, const HostView& b,
                            double cpu_efficiency, IntegerArray info) {
  Cost cost = solve_cost(factors, b);
  cost.cpu_efficiency = std::min(cost.cpu_efficiency, cpu_efficiency);
  cost.serial_columns *= 1.5;
  reader.require(!b.empty());
  return offer_lapack(reader, info, offer_solve, factors, pivots, b, cost);
}

template <Rest rest>
bool sytrs(Reader& reader, Uplo uplo, N n, Nrhs nrhs, Array a, Integer lda, IntegerArray pivots, Array b, Integer ldb,
           IntegerArray info) {
  return offer_right_hand_sides(reader, mirrored<rest>(a, n, lda, uplo), pivots, b.matrix(n, nrhs, ldb),
                                unblocked_efficiency, info);
}

template <Rest rest>
bool sytrs2(Reader& reader, Uplo uplo, N n, Nrhs nrhs, Array a, Integer lda, IntegerArray pivots, Array b, Integer ldb,
            Array, IntegerArray info) {
  return offer_right_hand_sides(reader, mirrored<rest>(a, n, lda, uplo), pivots, b.matrix(n, nrhs, ldb), 0.3, info);
}

bool offer_inverse(Reader& reader, const HostView& factors, Integers pivots, double cpu_efficiency, IntegerArray info) {
  const Cost cost = lapack_cost(factors.precision, elimination_terms(factors), 1.0 / 3, 3 * factors.stored_bytes(),
                                factors.rows / 2.0, cpu_efficiency);
  return offer_lapack(reader, info, offer_solve, factors, pivots, HostView{}, cost);
}

template <Rest rest>
bool sytri(Reader& reader, Uplo uplo, N n, Array a, Integer lda, IntegerArray pivots, Array, IntegerArray info) {
  return offer_inverse(reader, mirrored<rest>(a, n, lda, uplo), pivots, unblocked_efficiency, info);
}

// LAPACK's least workspace depends on its block size, and is never below n.
template <Rest rest>
bool sytri2(Reader& reader, Uplo uplo, N n, Array a, Integer lda, IntegerArray pivots, Array, Integer lwork,
            IntegerArray info) {
  reader.require(lwork >= n);
  return offer_inverse(reader, mirrored<rest>(a, n, lda, uplo), pivots, panel_efficiency, info);
}

template <Rest rest>
bool sycon(Reader& reader, Uplo uplo, N n, Array a, Integer lda, IntegerArray pivots, RealFactor anorm, Array rcond,
           Array work, IfReal<Array>, IntegerArray info) {
  gpu::ConditionProblem problem{gpu::ConditionProblem::Kind::indefinite, mirrored<rest>(a, n, lda, uplo),
                                anorm.value.real()};
  if (reader.valid) problem.swaps = swaps_of(problem.a, pivots);
  return !problem.swaps.empty() && estimate_condition(reader, std::move(problem), rcond, work, info);
}

Info offer_semidefinite(Call& call, const HostView& a, Integers order, Integers rank, double tolerance) {
  if (a.empty() || !admit(call, factor_cost(a, {}))) return std::nullopt;
  double largest = 0;
  for (Index k = 0; k < a.rows; ++k) largest = std::max(largest, load_scalar(a.precision, address_of(a, k, k)).real());
  if (largest == 0 || std::isnan(tolerance)) return leave_to_cpu(call);
  if (tolerance < 0) tolerance = static_cast<double>(a.rows) * (is_double(a.precision) ? 0x1p-53 : 0x1p-24) * largest;
  const auto result = run_whole(call, gpu::SemidefiniteFactorization{a, tolerance});
  if (!result) return std::nullopt;
  for (Index k = 0; k < a.rows; ++k) order.set(k, result->order[k] + 1);
  rank.set(0, std::ssize(result->pivots.swaps));
  return result->pivots.stop > 0 ? 1 : 0;
}

// The transpose of an upper triangle is that of the conjugate matrix, whose factor is the transpose of U.
bool pstrf(Reader& reader, Uplo uplo, N n, Array a, Integer lda, IntegerArray order, IntegerArray rank,
           RealFactor tolerance, Array, IntegerArray info) {
  const HostView stored = mirrored<Rest::hermitian>(a, n, lda, uplo);
  return offer_lapack(reader, info, offer_semidefinite, uplo == 'L' ? stored : stored.transposed(), order, rank,
                      tolerance.value.real());
}

}  // namespace

constinit const Signature sytrf_signature = signature_of<sytrf<Rest::symmetric>>;
constinit const Signature hetrf_signature = signature_of<sytrf<Rest::hermitian>>;
constinit const Signature sysv_signature = signature_of<sysv<Rest::symmetric>>;
constinit const Signature hesv_signature = signature_of<sysv<Rest::hermitian>>;
constinit const Signature sytrs_signature = signature_of<sytrs<Rest::symmetric>>;
constinit const Signature hetrs_signature = signature_of<sytrs<Rest::hermitian>>;
constinit const Signature sytrs2_signature = signature_of<sytrs2<Rest::symmetric>>;
constinit const Signature hetrs2_signature = signature_of<sytrs2<Rest::hermitian>>;
constinit const Signature sytri_signature = signature_of<sytri<Rest::symmetric>>;
constinit const Signature hetri_signature = signature_of<sytri<Rest::hermitian>>;
constinit const Signature sytri2_signature = signature_of<sytri2<Rest::symmetric>>;
constinit const Signature hetri2_signature = signature_of<sytri2<Rest::hermitian>>;
constinit const Signature sycon_signature = signature_of<sycon<Rest::symmetric>>;
constinit const Signature hecon_signature = signature_of<sycon<Rest::hermitian>>;
constinit const Signature pstrf_signature = signature_of<pstrf>;

}  // namespace hoist::dispatch
