// The routines for pencils that LAPACK leaves unblocked. A large call gets the CPU library's blocked routine, whose
// factorisations and products come back here. The two methods tell infinite eigenvalues differently, so the device
// first makes sure that there are none.

#include "dispatch/routines/schur.hpp"
#include "gpu/schur/hessenberg.hpp"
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
  bool has_vectors;
};

// `share` is the routine's part in the work of a driver.
bool is_admitted(Reader& reader, const Pencil& pencil, double share) {
  const HostView& b = pencil.b;
  const auto n = static_cast<double>(b.rows);
  const double terms = share * (pencil.has_vectors ? 26 : 15);
  // The blocked iteration works in windows, whose cost grows with n² and keeps it from winning on small matrices.
  // It leaves those and its last step to the unblocked routines, which must not turn them back.
  if (!reader.valid || b.empty() || SubstituteRoutine::is_running ||
      !admit(reader, lapack_cost(b.precision, terms * n * n * n, terms, b.bytes(), share * n * n / 2, 0.025)))
    return false;
  if (holds(pencil.a, is_not_finite)) reader.refuse(Reason::non_finite);
  using enum gpu::ConditionProblem::Kind;
  const Cost cost = lapack_cost(b.precision, elimination_terms(b), 1.0 / 3, b.bytes(), 2 * n, 1);
  const auto tried =
      try_job(reader, cost, gpu::ConditionProblem{b.part == Part::upper ? triangle : general, b, {}, reader.cpu});
  if (tried.outcome == Outcome::too_large) reader.reason = Reason::memory;
  if (tried.done() && tried.progress.reciprocal < (is_double(b.precision) ? 0x1p-49 : 0x1p-22))
    reader.reason = Reason::graded;
  return reader.reason == Reason::none;
}

using BlockedCall = std::function<void(void* function, const void* work, Index length)>;

// Runs `call` with the workspace that it asks for. Returns whether it has succeeded.
bool run_blocked(Reader& reader, const char* name, IntegerArray info, const BlockedCall& call) {
  const Precision precision = reader.precision;
  void* function = reader.cpu->find(letter_of(precision) + std::string(name) + '_');
  if (function == nullptr) return leave_to_cpu(reader).has_value();
  Scalar answer;
  call(function, &answer, -1);
  const auto length = static_cast<Index>(load_scalar(precision, &answer).real() * (1 + 0x1p-22));  // of a float
  const gpu::HostMatrix work(precision, std::max(length, std::ssize(reader.workspace) / size_of(precision)), 1);
  const SubstituteRoutine running;
  call(function, work.memory, work.rows);
  reader.cpu_worked = true;
  reader.device_worked = info[0] == 0;
  reader.reason = reader.device_worked ? Reason::no_gpu_form : Reason::no_convergence;
  return reader.device_worked;
}

void call_with_workspace(void* function, fallback::RawArguments raw, std::size_t place, const void* work,
                         Index length) {
  raw.words.at(place) = std::bit_cast<std::uintptr_t>(work);
  raw.words.at(place + 1) = std::bit_cast<std::uintptr_t>(&length);
  raw.call(function);
}

// With zeros where the original stores nothing.
struct Copy : gpu::HostMatrix {
  explicit Copy(const HostView& given) : HostMatrix(given.precision, given.rows, given.cols), original(given) {
    copy_stored(original, like(original));
  }
  void put_back() const { copy_stored(like(original), original); }

  HostView original;
};

// Some releases of the blocked iteration read the eigenvalues before they have found any.
void clear(const Eigenvalues& alpha, const HostView& beta) {
  alpha.store(std::vector<Scalar>(beta.rows));
  std::memset(beta.memory, 0, beta.bytes());
}

// A blocked driver takes the same arguments, but a longer workspace.
bool offer_driver(Reader& reader, const char* name, const Pencil& pencil, const Eigenvalues& alpha, Array beta,
                  std::size_t place, IntegerArray info) {
  if (!is_admitted(reader, pencil, 1)) return false;
  const Copy a(pencil.a);
  const Copy b(pencil.b);
  clear(alpha, beta.vector(a.rows));
  const bool is_done = run_blocked(reader, name, info, [&](void* function, const void* work, Index length) {
    call_with_workspace(function, reader.raw(), place, work, length);
  });
  if (!is_done) a.put_back(), b.put_back();
  return is_done;
}

bool has_any(bool has_left, Array left, Index ldl, bool has_right, Array right, Index ldr, Index n) {
  const HostView left_vectors = left.matrix(has_left ? n : 0, n, ldl);
  return !right.matrix(has_right ? n : 0, n, ldr).empty() || !left_vectors.empty();
}

bool ggev(Reader& reader, Job job_left, Job job_right, N n, Array a, Integer lda, Array b, Integer ldb,
          Eigenvalues alpha, Array beta, Array left, Integer ldl, Array right, Integer ldr, PlacedWorkspace given,
          IfComplex<Array>, IntegerArray info) {
  const Workspace workspace(reader, given.work, given.length, (is_complex(reader.precision) ? 2 : 8) * n);
  const Pencil pencil{a.matrix(n, n, lda), b.matrix(n, n, ldb),
                      has_any(job_left == 'V', left, ldl, job_right == 'V', right, ldr, n)};
  return workspace.report(offer_driver(reader, "ggev3", pencil, alpha, beta, given.place, info));
}

// One that sorts is left alone, since the caller's function could jump past the memory that is held here.
bool gges(Reader& reader, Job job_left, Job job_right, Flag<0, 'N'>, Array, N n, Array a, Integer lda, Array b,
          Integer ldb, IntegerArray, Eigenvalues alpha, Array beta, Array left, Integer ldl, Array right, Integer ldr,
          PlacedWorkspace given, IfComplex<Array>, IntegerArray, IntegerArray info) {
  const Index least = is_complex(reader.precision) ? 2 * n : std::max(8 * n, 6 * n + 16);
  const Workspace workspace(reader, given.work, given.length, least);
  const Pencil pencil{a.matrix(n, n, lda), b.matrix(n, n, ldb),
                      has_any(job_left == 'V', left, ldl, job_right == 'V', right, ldr, n)};
  return workspace.report(offer_driver(reader, "gges3", pencil, alpha, beta, given.place, info));
}

// The two steps under their own names, as Octave's qz calls them. Their costs do not count a smaller active block.
void require_most_active(Reader& reader, Index first, Index last, Index n) {
  reader.require(1 <= first && last <= n && 10 * (last - first) >= 9 * (n - 1));
}

bool gghrd(Reader& reader, Flag<0, 'N', 'I', 'V'> job_q, Flag<0, 'N', 'I', 'V'> job_z, N n, Integer first, Integer last,
           Array a, Integer lda, Array b, Integer ldb, Array q, Integer ldq, Array z, Integer ldz, IntegerArray info) {
  require_most_active(reader, first, last, n);
  const Pencil pencil{a.matrix(n, n, lda), b.matrix(n, n, ldb).triangle(Part::upper),
                      has_any(job_q != 'N', q, ldq, job_z != 'N', z, ldz, n)};
  if (!is_admitted(reader, pencil, 0.3)) return false;
  return run_blocked(reader, "gghd3", info, [&](void* function, const void* work, Index length) {
    constexpr std::size_t place_of_info = 13;
    fallback::RawArguments raw = reader.raw();
    raw.words.at(place_of_info + 2) = raw.words.at(place_of_info);
    raw.words.at(place_of_info + 3) = raw.words.at(place_of_info + 4) = 1;  // the lengths of the flags
    call_with_workspace(function, raw, place_of_info, work, length);
  });
}

// Whether there is much to iterate on, which there is not when a blocked iteration hands over its result.
bool is_mostly_unreduced(const HostView& h) {
  Index links = 0;
  for (Index k = 1; k < h.rows; ++k) links += gpu::entry(h, k, k - 1) != 0.0 ? 1 : 0;
  return 10 * links >= 9 * (h.rows - 1);
}

// laqz0 would start Q and Z afresh in its last step if it were given the flag I. It works on copies, since it may fail,
// and since it reads more of the zeros below the diagonals than hgeqz does.
bool hgeqz(Reader& reader, Flag<0, 'E', 'S'> job, Job job_q, Job job_z, N n, Integer first, Integer last, Array h,
           Integer ldh, Array t, Integer ldt, Eigenvalues alpha, Array beta, Array q, Integer ldq, Array z, Integer ldz,
           Array work, Integer lwork, IfComplex<Array> rwork, IntegerArray info) {
  require_most_active(reader, first, last, n);
  const Workspace workspace(reader, work, lwork, n);
  const HostView given_q = q.matrix(job_q == 'V' ? n : 0, n, ldq);
  const HostView given_z = z.matrix(job_z == 'V' ? n : 0, n, ldz);
  const Pencil pencil{gpu::hessenberg(h.matrix(n, n, ldh)), t.matrix(n, n, ldt).triangle(Part::upper), job == 'S'};
  reader.require(reader.valid && is_mostly_unreduced(pencil.a));
  if (!is_admitted(reader, pencil, 0.7)) return false;
  const std::array<Copy, 4> copies{Copy(pencil.a), Copy(pencil.b), Copy(given_q), Copy(given_z)};
  clear(alpha, beta.vector(n));
  const bool is_done = run_blocked(reader, "laqz0", info, [&](void* function, const void* scratch, Index length) {
    std::vector<fallback::Argument> arguments{job.letter, job_q.letter, job_z.letter, n.value, first.value, last.value};
    const auto add = [&](const HostView& matrix) {
      arguments.insert(arguments.end(), {matrix.memory, matrix.leading()});
    };
    add(copies[0]), add(copies[1]);
    arguments.emplace_back(data_of(alpha.first));
    if (alpha.imaginary) arguments.emplace_back(data_of(*alpha.imaginary));
    arguments.emplace_back(data_of(beta));
    add(copies[2]), add(copies[3]);
    arguments.insert(arguments.end(), {scratch, length});
    if (rwork) arguments.emplace_back(data_of(*rwork));
    arguments.insert(arguments.end(), {0, info.data});  // after the depth of its recursion
    fallback::RawArguments(arguments).call(function);
  });
  if (is_done) std::ranges::for_each(copies, &Copy::put_back);
  return workspace.report(is_done);
}

}  // namespace

constinit const Signature gghrd_signature = signature_of<gghrd>;
constinit const Signature hgeqz_signature = signature_of<hgeqz>;
constinit const Signature ggev_signature = signature_of<ggev>;
constinit const Signature gges_signature = signature_of<gges>;

}  // namespace hoist::dispatch
