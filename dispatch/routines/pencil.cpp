// ggev and gges, which LAPACK leaves unblocked. A large call gets the CPU library's ggev3 or gges3, whose
// factorisations and products come back here. The two methods tell infinite eigenvalues differently, so the device
// first makes sure that there are none.

#include "dispatch/routines/schur.hpp"
#include "gpu/schur/window.hpp"

namespace hoist::dispatch {
namespace {

using Job = Flag<0, 'N', 'V'>;

// WORK and LWORK, and where they stand among the arguments.
struct PlacedWorkspace {
  explicit PlacedWorkspace(Reader& reader) : place(reader.words_read()), work(reader), length(reader) {}
  static constexpr std::size_t real_arguments = 2;
  static constexpr std::size_t complex_arguments = 2;

  std::size_t place;
  Array work;
  Integer length;
};

struct Pencil {
  HostView a;
  HostView b;
  Eigenvalues alpha;
  HostView beta;
  bool has_vectors;
};

bool is_admitted(Call& call, const Pencil& pencil) {
  const HostView& b = pencil.b;
  const auto n = static_cast<double>(b.rows);
  const double terms = pencil.has_vectors ? 26 : 15;
  // The blocked iteration works in windows, whose cost grows with n² and keeps it from winning on small matrices.
  if (b.empty() || !admit(call, lapack_cost(b.precision, terms * n * n * n, terms, b.bytes(), n * n / 2, 0.025)))
    return false;
  if (holds(pencil.a, is_not_finite)) call.refuse(Reason::non_finite);
  const Cost cost = lapack_cost(b.precision, elimination_terms(b), 1.0 / 3, b.bytes(), 2 * n, 1);
  const auto tried = try_job(call, cost, gpu::ConditionProblem{gpu::ConditionProblem::Kind::general, b, {}, call.cpu});
  if (tried.outcome == Outcome::too_large) call.reason = Reason::memory;
  if (tried.done() && tried.progress.reciprocal < (is_double(b.precision) ? 0x1p-49 : 0x1p-22))
    call.reason = Reason::graded;
  return call.reason == Reason::none;
}

// The blocked routine takes the same arguments, but a longer workspace. If it fails, A and B are put back.
bool offer_blocked(Reader& reader, const char* name, const Pencil& pencil, std::size_t place, IntegerArray info) {
  if (!reader.valid || !is_admitted(reader, pencil)) return false;
  const auto& [a, b, alpha, beta, has_vectors] = pencil;
  void* blocked = reader.cpu->find(letter_of(a.precision) + std::string(name));
  if (blocked == nullptr) return leave_to_cpu(reader).has_value();
  const auto call_with = [&](const void* work, Index length) {
    fallback::RawArguments raw = reader.raw();
    raw.words.at(place) = std::bit_cast<std::uintptr_t>(work);
    raw.words.at(place + 1) = std::bit_cast<std::uintptr_t>(&length);
    raw.call(blocked);
  };
  Scalar answer;
  call_with(&answer, -1);
  const auto length = static_cast<Index>(load_scalar(a.precision, &answer).real() * (1 + 0x1p-22));  // of a float
  const gpu::HostMatrix work(a.precision, std::max(length, std::ssize(reader.workspace) / size_of(a.precision)), 1);
  const gpu::HostMatrix saved_a(a.precision, a.rows, a.cols);
  const gpu::HostMatrix saved_b(a.precision, a.rows, a.cols);
  copy_stored(pencil.a, saved_a);
  copy_stored(pencil.b, saved_b);
  // Some releases of the blocked iteration read the eigenvalues before they have found any.
  alpha.store(std::vector<Scalar>(a.rows));
  std::memset(beta.memory, 0, beta.bytes());
  call_with(work.memory, work.rows);
  reader.cpu_worked = true;
  reader.device_worked = info[0] == 0;
  reader.reason = reader.device_worked ? Reason::no_gpu_form : Reason::no_convergence;
  if (reader.device_worked) return true;
  copy_stored(saved_a, a);
  copy_stored(saved_b, b);
  return false;
}

bool has_any(Job job_left, Array left, Index ldl, Job job_right, Array right, Index ldr, Index n) {
  const HostView left_vectors = left.matrix(job_left == 'V' ? n : 0, n, ldl);
  return !right.matrix(job_right == 'V' ? n : 0, n, ldr).empty() || !left_vectors.empty();
}

bool ggev(Reader& reader, Job job_left, Job job_right, N n, Array a, Integer lda, Array b, Integer ldb,
          Eigenvalues alpha, Array beta, Array left, Integer ldl, Array right, Integer ldr, PlacedWorkspace given,
          IfComplex<Array>, IntegerArray info) {
  const Workspace workspace(reader, given.work, given.length, (is_complex(reader.precision) ? 2 : 8) * n);
  const Pencil pencil{a.matrix(n, n, lda), b.matrix(n, n, ldb), alpha, beta.vector(n),
                      has_any(job_left, left, ldl, job_right, right, ldr, n)};
  return workspace.report(offer_blocked(reader, "ggev3_", pencil, given.place, info));
}

// One that sorts is left alone, since the caller's function could jump past the memory that is held here.
bool gges(Reader& reader, Job job_left, Job job_right, Flag<0, 'N'>, Array, N n, Array a, Integer lda, Array b,
          Integer ldb, IntegerArray, Eigenvalues alpha, Array beta, Array left, Integer ldl, Array right, Integer ldr,
          PlacedWorkspace given, IfComplex<Array>, IntegerArray, IntegerArray info) {
  const Index least = is_complex(reader.precision) ? 2 * n : std::max(8 * n, 6 * n + 16);
  const Workspace workspace(reader, given.work, given.length, least);
  const Pencil pencil{a.matrix(n, n, lda), b.matrix(n, n, ldb), alpha, beta.vector(n),
                      has_any(job_left, left, ldl, job_right, right, ldr, n)};
  return workspace.report(offer_blocked(reader, "gges3_", pencil, given.place, info));
}

}  // namespace

constinit const Signature ggev_signature = signature_of<ggev>;
constinit const Signature gges_signature = signature_of<gges>;

}  // namespace hoist::dispatch
