// QR with column pivoting.

#include "dispatch/routines/lapack.hpp"
#include "gpu/jobs/pivoted_qr_job.hpp"

namespace hoist::dispatch {
namespace {

// Half of the terms are in gemv on the CPU.
constexpr double cpu_efficiency = 0.03;

// `order` is LAPACK's jpvt.
Info offer_pivoted_qr(Call& call, const HostView& a, Integers order, const HostView& tau) {
  // Columns that the caller has fixed go through geqrf, which comes back here.
  for (Index j = 0; j < a.cols; ++j) {
    if (order[j] != 0) return std::nullopt;
  }
  if (a.empty()) return std::nullopt;
  const Cost cost =
      lapack_cost(a.precision, 2 * elimination_terms(a), 2.0 / 3, 3.0 * a.bytes(), 3.0 * tau.rows, cpu_efficiency);
  if (!admit(call, cost, a)) return std::nullopt;
  const auto progress = run_whole(call, gpu::PivotedQr{a, tau});
  if (!progress) return std::nullopt;
  for (Index j = 0; j < a.cols; ++j) order.set(j, j + 1);
  for (Index j = 0; j < tau.rows; ++j) {
    const Index other = progress->swaps[j] - 1;
    const Index column = order[other];
    order.set(other, order[j]);
    order.set(j, column);
  }
  return 0;
}

bool geqp3(Reader& reader, M m, N n, Array a, Integer lda, IntegerArray order, Array tau, Array work, Integer lwork,
           IfComplex<Array>, IntegerArray info) {
  const Workspace workspace(reader, work, lwork, (is_complex(reader.precision) ? 1 : 3) * n + 1);
  return workspace.report(
      offer_lapack(reader, info, offer_pivoted_qr, a.matrix(m, n, lda), order, tau.vector(std::min<Index>(m, n))));
}

}  // namespace

constinit const Signature geqp3_signature = signature_of<geqp3>;

}  // namespace hoist::dispatch
