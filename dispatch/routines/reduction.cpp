// QR with column pivoting, and the reduction to Hessenberg form.

#include "dispatch/routines/lapack.hpp"
#include "gpu/jobs/reduction_jobs.hpp"

namespace hoist::dispatch {
namespace {

// Half of these routines' terms are in gemv on the CPU, and all of them in passes over memory on the device.
constexpr double cpu_efficiency = 0.03;

// `order` is LAPACK's jpvt.
Info offer_pivoted_qr(Call& call, const HostView& a, Integers order, const HostView& tau) {
  // Columns that the caller has fixed go through geqrf, which comes back here.
  for (Index j = 0; j < a.cols; ++j) {
    if (order[j] != 0) return std::nullopt;
  }
  if (a.empty()) return std::nullopt;
  const Cost cost =
      lapack_cost(a.precision, 2 * elimination_terms(a), 2.0 / 3, 3.0 * a.bytes(), 4.0 * tau.rows, cpu_efficiency);
  if (!admit(call, cost, a)) return std::nullopt;
  const auto progress = run_whole(call, gpu::PivotedQr{a, tau});
  if (!progress) return std::nullopt;
  for (Index j = 0; j < a.cols; ++j) order.set(j, j + 1);
  for (Index j = 0; j < tau.rows; ++j) {
    const Index other = progress->swaps[j];
    const Index column = order[other];
    order.set(other, order[j]);
    order.set(j, column);
  }
  return 0;
}

Info offer_hessenberg(Call& call, const HostView& a, Range active, const HostView& tau) {
  if (active.size() < 2) return std::nullopt;
  const double terms = 5.0 / 3 * std::pow(active.size(), 2) * static_cast<double>(a.rows);
  const Cost cost = lapack_cost(a.precision, terms, 5.0 / 3, 3.0 * a.bytes(), 8.0 * active.size(), 2 * cpu_efficiency);
  return admit(call, cost, a) && run_whole(call, gpu::HessenbergReduction{a, active, tau}) ? Info(0) : std::nullopt;
}

bool geqp3(Reader& reader, M m, N n, Array a, Integer lda, IntegerArray order, Array tau, Array work, Integer lwork,
           IfComplex<Array>, IntegerArray info) {
  const Workspace workspace(reader, work, lwork, (is_complex(reader.precision) ? 1 : 3) * n + 1);
  return workspace.report(
      offer_lapack(reader, info, offer_pivoted_qr, a.matrix(m, n, lda), order, tau.vector(std::min<Index>(m, n))));
}

bool gehrd(Reader& reader, N n, Integer first, Integer last, Array a, Integer lda, Array tau, Array work, Integer lwork,
           IntegerArray info) {
  reader.require(1 <= first && first <= last && last <= n);
  const Workspace workspace(reader, work, lwork, n);
  return workspace.report(
      offer_lapack(reader, info, offer_hessenberg, a.matrix(n, n, lda), Range{first - 1, last}, tau.vector(n - 1)));
}

}  // namespace

constinit const Signature geqp3_signature = signature_of<geqp3>;
constinit const Signature gehrd_signature = signature_of<gehrd>;

}  // namespace hoist::dispatch
