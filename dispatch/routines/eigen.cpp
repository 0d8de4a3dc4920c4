// Symmetric and Hermitian eigenproblems, standard and generalized. Each generalized driver is a standard one with a B.

#include "dispatch/routines/spectral.hpp"

namespace hoist::dispatch {
namespace {

using Job = Flag<0, 'N', 'V'>;
using Subset = Flag<0, 'A', 'V', 'I'>;

// The reduction to a band is bound by memory.
constexpr double tridiagonal_efficiency = 0.18;
constexpr double standard_form_terms = 0.5;
constexpr double standard_form_efficiency = 0.3;

// An interval of values may hold no vectors at all.
Cost eigen_cost(const gpu::EigenProblem& p, CpuMethod method) {
  const auto n = static_cast<double>(p.a.rows);
  const HostView vectors = p.vectors.col_block({0, p.vectors.empty() ? 0 : p.places.size()});
  const double of_vectors = vector_terms * static_cast<double>(vectors.cols) / n;
  const double of_b = p.b.empty() ? 0 : 1.0 / 6 + standard_form_terms + of_vectors / vector_terms / 2;
  return cost_of(
      p.a.precision,
      {{reduction_terms * n * n * n, tridiagonal_efficiency},
       {of_vectors * n * n * n, method == CpuMethod::inverse_iteration ? 0.05 : vector_efficiency(method, 0.006)},
       {of_b * n * n * n, standard_form_efficiency}},
      reduction_terms + of_vectors + of_b, p.a.stored_bytes() + vectors.stored_bytes() + 3 * p.b.stored_bytes(),
      (p.b.empty() ? 3 : 4) * n);
}

// `found` gets the number of eigenvalues, unless it is null.
Info offer_eigenproblem(Call& call, gpu::EigenProblem problem, CpuMethod named_method, const HostView& values,
                        Integers found) {
  const HostView& a = problem.a;
  if (a.empty()) return std::nullopt;
  const CpuMethod method = method_at(a.rows, named_method);
  problem.accuracy = accuracy_of(method, !problem.vectors.empty());
  const auto result = run_spectral(call, eigen_cost(problem, method), problem, problem.vectors, values);
  if (result && result->indefinite_at != 0) {
    if (found.data != nullptr) found.set(0, 0);
    return a.rows + result->indefinite_at;
  }
  // Only all the vectors come from stemr, which may never return.
  const bool may_hang =
      method == CpuMethod::representation_tree && !problem.vectors.empty() && problem.places.size() == a.rows;
  const Info info = result ? 0 : may_hang ? refuse_if_not_finite(call, a, {values, problem.vectors}) : std::nullopt;
  if (info && found.data != nullptr) found.set(0, result ? std::ssize(result->values) : a.rows);
  return info;
}

// B and the type, unless the problem is a standard one.
struct Metric {
  HostView b;
  Index type = 1;
};

Metric metric_of(Reader& reader, Index type, Uplo uplo, Index n, Array b, Index ldb) {
  reader.require(1 <= type && type <= 3);
  return {lower_triangle(b, n, ldb, uplo, Diagonal::real), type};
}

bool offer_all_eigenvalues(Reader& reader, Job job, Uplo uplo, const HostView& a, const Metric& metric, Array w,
                           CpuMethod method, IntegerArray info) {
  const gpu::EigenProblem problem{.a = a.hermitian(uplo.part()),
                                  .vectors = job == 'V' ? a : HostView{},
                                  .places = {0, a.rows},
                                  .b = metric.b,
                                  .type = metric.type};
  return offer_lapack(reader, info, offer_eigenproblem, problem, method, w.real_vector(a.rows), Integers{});
}

bool by_qr_iteration(Reader& reader, Job job, Uplo uplo, const HostView& a, const Metric& metric, Array w, Array work,
                     Index lwork, IntegerArray info) {
  const Workspace workspace(reader, work, lwork, (is_complex(reader.precision) ? 2 : 3) * a.rows - 1);
  return workspace.report(offer_all_eigenvalues(reader, job, uplo, a, metric, w, CpuMethod::qr_iteration, info));
}

bool syev(Reader& reader, Job job, Uplo uplo, N n, Array a, Integer lda, Array w, Array work, Integer lwork,
          IfComplex<Array>, IntegerArray info) {
  return by_qr_iteration(reader, job, uplo, a.matrix(n, n, lda), {}, w, work, lwork, info);
}

bool sygv(Reader& reader, Integer type, Job job, Uplo uplo, N n, Array a, Integer lda, Array b, Integer ldb, Array w,
          Array work, Integer lwork, IfComplex<Array>, IntegerArray info) {
  return by_qr_iteration(reader, job, uplo, a.matrix(n, n, lda), metric_of(reader, type, uplo, n, b, ldb), w, work,
                         lwork, info);
}

// The last arguments but `info` of syevd, sygvd and syevr.
struct Workspaces {
  explicit Workspaces(Reader& reader)
      : work(reader), lwork(reader), rwork(reader), lrwork(reader), iwork(reader), liwork(reader) {}
  static constexpr std::size_t real_arguments = 4;
  static constexpr std::size_t complex_arguments = 6;

  Workspace require(Reader& reader, Index least, Index least_reals, Index least_integers) const {
    reader.require(liwork >= least_integers && (!lrwork || *lrwork >= least_reals));
    return {reader, work, lwork, least};
  }
  bool report(const Workspace& workspace, bool handled) const {
    if (handled) report_length(iwork, liwork);
    if (handled && lrwork) report_length(rwork, *lrwork);
    return workspace.report(handled);
  }

  Array work;
  Integer lwork;
  IfComplex<Array> rwork;
  IfComplex<Integer> lrwork;
  IntegerArray iwork;
  Integer liwork;
};

bool by_dividing(Reader& reader, Job job, Uplo uplo, const HostView& a, const Metric& metric, Array w,
                 const Workspaces& given, IntegerArray info) {
  const Index n = a.rows;
  const bool has_squares = job == 'V' && n > 1;
  const Index least = is_complex(reader.precision) ? (has_squares ? n * (n + 2) : n + 1)
                                                   : (has_squares ? 2 * n * (n + 3) + 1 : 2 * n + 1);
  const Workspace workspace =
      given.require(reader, n > 1 ? least : 1, has_squares ? n * (2 * n + 5) + 1 : n, has_squares ? 5 * n + 3 : 1);
  return given.report(workspace,
                      offer_all_eigenvalues(reader, job, uplo, a, metric, w, CpuMethod::divide_and_conquer, info));
}

bool syevd(Reader& reader, Job job, Uplo uplo, N n, Array a, Integer lda, Array w, Workspaces given,
           IntegerArray info) {
  return by_dividing(reader, job, uplo, a.matrix(n, n, lda), {}, w, given, info);
}

bool sygvd(Reader& reader, Integer type, Job job, Uplo uplo, N n, Array a, Integer lda, Array b, Integer ldb, Array w,
           Workspaces given, IntegerArray info) {
  return by_dividing(reader, job, uplo, a.matrix(n, n, lda), metric_of(reader, type, uplo, n, b, ldb), w, given, info);
}

// The arguments from VL to LDZ of the drivers that find some of the eigenvalues. Those that the range does not use are
// not read, so they arrive as arrays.
struct Selection {
  explicit Selection(Reader& reader)
      : vl(reader),
        vu(reader),
        il(reader),
        iu(reader),
        tolerance(reader),
        found(reader),
        w(reader),
        z(reader),
        ldz(reader) {}
  static constexpr std::size_t real_arguments = 9;
  static constexpr std::size_t complex_arguments = 9;

  gpu::EigenProblem problem(Reader& reader, Job job, Subset range, const HostView& a, const Metric& metric) const {
    gpu::EigenProblem p{
        .a = a, .vectors = z.matrix(job == 'V' ? a.rows : 0, a.rows, ldz), .b = metric.b, .type = metric.type};
    if (range == 'V') {
      p.above = load_scalar(real_of(reader.precision), address_of(vl.vector(1))).real();
      p.up_to = load_scalar(real_of(reader.precision), address_of(vu.vector(1))).real();
      reader.require(p.above < p.up_to);
    } else {
      p.places = range == 'I' ? Range{il[0] - 1, iu[0]} : Range{0, a.rows};
      reader.require(p.places.begin >= 0 && !p.places.empty() && p.places.end <= a.rows);
    }
    return p;
  }

  Array vl;
  Array vu;
  IntegerArray il;
  IntegerArray iu;
  Array tolerance;
  IntegerArray found;
  Array w;
  Array z;
  Integer ldz;
};

bool syevr(Reader& reader, Job job, Subset range, Uplo uplo, N n, Array a, Integer lda, Selection selection,
           IntegerArray support, Workspaces given, IntegerArray info) {
  const Workspace workspace = given.require(reader, (is_complex(reader.precision) ? 2 : 26) * n, 24 * n, 10 * n);
  const auto problem = selection.problem(reader, job, range, mirrored<Rest::hermitian>(a, n, lda, uplo), {});
  if (!offer_lapack(reader, info, offer_eigenproblem, problem, CpuMethod::representation_tree,
                    selection.w.real_vector(n), selection.found))
    return false;
  // LAPACK gives the supports only along with all the vectors.
  for (Index i = 0; job == 'V' && problem.places.size() == n && i < 2 * n; ++i)
    support.set(i, i % 2 == 0 ? 1 : Index{n});
  return given.report(workspace, true);
}

bool by_bisection(Reader& reader, const gpu::EigenProblem& problem, const Selection& selection, Array work, Index lwork,
                  Integers failures, IntegerArray info) {
  const Index n = problem.a.rows;
  const Workspace workspace(reader, work, lwork, (is_complex(reader.precision) ? 2 : 8) * n);
  if (!offer_lapack(reader, info, offer_eigenproblem, problem, CpuMethod::inverse_iteration, selection.w.real_vector(n),
                    selection.found))
    return false;
  for (Index i = 0; !problem.vectors.empty() && i < selection.found[0]; ++i) failures.set(i, 0);
  return workspace.report(true);
}

bool syevx(Reader& reader, Job job, Subset range, Uplo uplo, N n, Array a, Integer lda, Selection selection, Array work,
           Integer lwork, IfComplex<Array>, IntegerArray, IntegerArray failures, IntegerArray info) {
  const auto problem = selection.problem(reader, job, range, mirrored<Rest::hermitian>(a, n, lda, uplo), {});
  return by_bisection(reader, problem, selection, work, lwork, failures, info);
}

bool sygvx(Reader& reader, Integer type, Job job, Subset range, Uplo uplo, N n, Array a, Integer lda, Array b,
           Integer ldb, Selection selection, Array work, Integer lwork, IfComplex<Array>, IntegerArray,
           IntegerArray failures, IntegerArray info) {
  const auto problem = selection.problem(reader, job, range, mirrored<Rest::hermitian>(a, n, lda, uplo),
                                         metric_of(reader, type, uplo, n, b, ldb));
  return by_bisection(reader, problem, selection, work, lwork, failures, info);
}

bool sygst(Reader& reader, Integer type, Uplo uplo, N n, Array a, Integer lda, Array b, Integer ldb,
           IntegerArray info) {
  const gpu::StandardForm problem{type, mirrored<Rest::hermitian>(a, n, lda, uplo),
                                  metric_of(reader, type, uplo, n, b, ldb).b};
  const Cost cost = lapack_cost(reader.precision, standard_form_terms * std::pow(n.value, 3), standard_form_terms,
                                4 * problem.a.stored_bytes(), n / 2.0, standard_form_efficiency);
  reader.require(n > 0);
  return offer_lapack(reader, info, offer_whole<gpu::StandardForm>, cost, problem);
}

}  // namespace

constinit const Signature sygv_signature = signature_of<sygv>;
constinit const Signature sygvd_signature = signature_of<sygvd>;
constinit const Signature sygvx_signature = signature_of<sygvx>;
constinit const Signature sygst_signature = signature_of<sygst>;
constinit const Signature syevx_signature = signature_of<syevx>;
constinit const Signature syev_signature = signature_of<syev>;
constinit const Signature syevd_signature = signature_of<syevd>;
constinit const Signature syevr_signature = signature_of<syevr>;

}  // namespace hoist::dispatch
