// The drivers of the general eigenproblem. The caller's `select` may jump or throw, so it is called with nothing owned.

#include "dispatch/routines/schur.hpp"

namespace hoist::dispatch {
namespace {

using Job = Flag<0, 'N', 'V'>;

HostView wanted(Job job, Array vectors, Index n, Index leading) {
  return vectors.matrix(job == 'V' ? n : 0, n, leading);
}

std::optional<gpu::SchurProgress> solve(Reader& reader, gpu::GeneralEigenProblem problem, const Eigenvalues& values) {
  if (!reader.valid || problem.a.empty()) return std::nullopt;
  const auto count = [](const HostView& output) { return output.empty() ? 0.0 : 1.0; };
  const double sets = count(problem.left) + count(problem.right);
  const double matrices = 1 + sets + count(problem.schur_vectors) + (problem.wants_schur_form ? 2 : 0);
  if (!admit(reader, schur_cost(problem.a, {true, true, matrices > 1, sets, matrices}))) return std::nullopt;
  problem.cpu = reader.cpu;
  auto result = run_whole(reader, problem);
  if (result) values.store(result->values);
  return result;
}

void store_reals(Array to, std::span<const double> values) {
  const HostView column = to.real_vector(1);
  for (Index i = 0; i < std::ssize(values); ++i) store_scalar(column.precision, values[i], address_of(column, i));
}

bool geev(Reader& reader, Job job_left, Job job_right, N n, Array a, Integer lda, Eigenvalues values, Array left,
          Integer ldl, Array right, Integer ldr, Array work, Integer lwork, IfComplex<Array>, IntegerArray info) {
  const Index least = is_complex(reader.precision) ? 2 : job_left == 'V' || job_right == 'V' ? 4 : 3;
  const Workspace workspace(reader, work, lwork, least * n);
  const gpu::GeneralEigenProblem problem{.a = a.matrix(n, n, lda),
                                         .scales = true,
                                         .left = wanted(job_left, left, n, ldl),
                                         .right = wanted(job_right, right, n, ldr)};
  if (!solve(reader, problem, values)) return false;
  info.set(0, 0);
  return workspace.report(true);
}

bool geevx(Reader& reader, Flag<0, 'N', 'P', 'S', 'B'> balance, Job job_left, Job job_right, Sense sense, N n, Array a,
           Integer lda, Eigenvalues values, Array left, Integer ldl, Array right, Integer ldr, IntegerArray first,
           IntegerArray last, Array factors, Array norm, Array of_values, Array of_vectors, Array work, Integer lwork,
           Array more_work, IntegerArray info) {
  const bool complex = is_complex(reader.precision);
  const bool has_vectors = job_left == 'V' || job_right == 'V';
  const bool wants_separations = sense == 'V' || sense == 'B';
  const gpu::GeneralEigenProblem problem{
      .a = a.matrix(n, n, lda),
      .permutes = balance == 'P' || balance == 'B',
      .scales = balance == 'S' || balance == 'B',
      .wants_schur_form = has_vectors || wants_separations,
      .left = wanted(job_left, left, n, ldl),
      .right = wanted(job_right, right, n, ldr),
      .wants_conditions = sense == 'E' || sense == 'B',
      .has_usual_size = true};  // for trsna, and whatever `sense` is, for the same bits
  reader.require(!problem.wants_conditions || (job_left == 'V' && job_right == 'V'));
  const Workspace workspace(reader, work, lwork,
                            n * (wants_separations         ? n + (complex ? 2 : 6)
                                 : has_vectors && !complex ? 3
                                                           : 2));
  auto result = solve(reader, problem, values);
  if (!result) return false;
  auto& [active, balancing_factors] = result->balancing;
  first.set(0, active.begin + 1);
  last.set(0, active.end);
  for (Index i = 0; i < n; ++i) balancing_factors[i] += i < active.begin || i >= active.end ? 1 : 0;
  store_reals(factors, balancing_factors);
  store_reals(norm, {&result->norm, 1});
  store_reals(of_values, result->conditions);
  Index unused = 0;
  if (wants_separations) {
    reader.reason = Reason::no_gpu_form;
    lapack_on_cpu(reader, "trsna", 'V', 'A', &unused, n.value, data_of(a), lda.value, data_of(left), 1, data_of(right),
                  1, data_of(of_values), data_of(of_vectors), n.value, &unused, data_of(work), n.value,
                  data_of(more_work));
  }
  info.set(0, 0);
  return workspace.report(true);
}

// The caller's function that says which eigenvalues are to lead.
class Selector {
 public:
  explicit Selector(Reader& reader) : function_(std::bit_cast<int (*)(const void*, const void*)>(reader.word())) {}

  bool operator()(const Eigenvalues& values, Index k) const {
    return function_(address_of(values.first.vector(1), k),
                     values.imaginary ? address_of(values.imaginary->vector(1), k) : nullptr) != 0;
  }

 private:
  int (*function_)(const void*, const void*);
};

// Rounding may have moved a real matrix's eigenvalues across the caller's line. Returns whether those that are selected
// now still lead, and counts them.
bool are_sorted(const HostView& t, const Selector& is_selected, const Eigenvalues& values, Integers count) {
  Index selected = 0;
  bool lead = true;
  for (Index k = 0, size = 0; k < t.rows; k += size) {
    size = begins_pair(t, k) ? 2 : 1;
    const bool first = is_selected(values, k);
    if (!((size == 2 && is_selected(values, k + 1)) || first)) continue;
    lead &= selected == k;
    selected += size;
  }
  count.set(0, selected);
  return lead;
}

using Sort = Flag<0, 'N', 'S'>;

bool offer_schur_form(Reader& reader, Sort sorting, const Selector& is_selected, const HostView& a, Integers count,
                      const Eigenvalues& values, const HostView& z, const Conditions& conditions, Integers select,
                      IntegerArray info) {
  if (!solve(reader, {.a = a, .wants_schur_form = true, .schur_vectors = z, .has_usual_size = sorting == 'S'}, values))
    return false;
  count.set(0, 0);
  Index result = 0;
  if (sorting == 'S') {
    for (Index k = 0; k < a.rows; ++k) select.set(k, is_selected(values, k) ? 1 : 0);
    result = sort_schur_form(reader, {a, z, select, values, count, conditions}, select);
    // A workspace that is too short is one place further on among geesx's arguments.
    result += result > 0 ? a.rows : result < 0 ? -1 : 0;
    if (result == 0 && values.imaginary && !are_sorted(a, is_selected, values, count)) result = a.rows + 2;
  }
  info.set(0, result);
  return true;
}

bool gees(Reader& reader, Job job, Sort sorting, Selector is_selected, N n, Array a, Integer lda, IntegerArray count,
          Eigenvalues values, Array z, Integer ldz, Array work, Integer lwork, IfComplex<Array>, IntegerArray select,
          IntegerArray info) {
  const Workspace workspace(reader, work, lwork, (is_complex(reader.precision) ? 2 : 3) * n);
  return workspace.report(offer_schur_form(reader, sorting, is_selected, a.matrix(n, n, lda), count, values,
                                           wanted(job, z, n, ldz), {}, select, info));
}

bool geesx(Reader& reader, Job job, Sort sorting, Selector is_selected, Sense sense, N n, Array a, Integer lda,
           IntegerArray count, Eigenvalues values, Array z, Integer ldz, Array of_cluster, Array of_subspace,
           Array work, Integer lwork, IntegerArray more_work, IfReal<Integer> liwork, IntegerArray select,
           IntegerArray info) {
  reader.require((sorting == 'S' || sense == 'N') && (!liwork || *liwork >= 1));
  const Workspace workspace(reader, work, lwork, (is_complex(reader.precision) ? 2 : 3) * n);
  const Conditions conditions{sense.letter, data_of(of_cluster), data_of(of_subspace), more_work.data,
                              liwork ? liwork->value : 1};
  if (!offer_schur_form(reader, sorting, is_selected, a.matrix(n, n, lda), count, values, wanted(job, z, n, ldz),
                        conditions, select, info))
    return false;
  if (liwork) report_length(more_work, *liwork);
  return workspace.report(true);
}

}  // namespace

constinit const Signature geev_signature = signature_of<geev>;
constinit const Signature geevx_signature = signature_of<geevx>;
constinit const Signature gees_signature = signature_of<gees>;
constinit const Signature geesx_signature = signature_of<geesx>;

}  // namespace hoist::dispatch
