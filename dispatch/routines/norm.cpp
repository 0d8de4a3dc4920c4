// The norms of a general, symmetric or Hermitian matrix.

#include "dispatch/routines/lapack.hpp"
#include "gpu/jobs/norm_job.hpp"

namespace hoist::dispatch {
namespace {

// Flag clears the bit that makes a letter lower case, also in the digit.
using Kind = Flag<0, 'M', 'O', '1' & ~0x20, 'I', 'F', 'E'>;

std::optional<double> offer_norm(Reader& reader, Kind kind, const HostView& a) {
  const double entries = a.stored_bytes() / static_cast<double>(size_of(a.precision));
  const Cost cost{std::sqrt(static_cast<double>(a.rows) * static_cast<double>(a.cols)),
                  entries * flops_per_term(a.precision), a.stored_bytes(), 0, 0.004};
  if (!reader.valid || a.empty() || !admit(reader, cost)) return std::nullopt;
  const auto result = run_whole(reader, gpu::NormProblem{kind == 'I' && !a.mirrored() ? a.transposed() : a});
  if (!result) return std::nullopt;
  const auto& [largest, one, frobenius] = result->norms;
  return kind == 'M' ? largest : kind == 'F' || kind == 'E' ? frobenius : one;
}

std::optional<double> lange(Reader& reader, Kind kind, M m, N n, Array a, Integer lda, Array) {
  return offer_norm(reader, kind, a.matrix(m, n, lda));
}

template <Rest rest>
std::optional<double> lansy(Reader& reader, Kind kind, Uplo uplo, N n, Array a, Integer lda, Array) {
  return offer_norm(reader, kind, mirrored<rest>(a, n, lda, uplo));
}

}  // namespace

constinit const Signature lange_signature = signature_of<lange>;
constinit const Signature lansy_signature = signature_of<lansy<Rest::symmetric>>;
constinit const Signature lanhe_signature = signature_of<lansy<Rest::hermitian>>;

}  // namespace hoist::dispatch
