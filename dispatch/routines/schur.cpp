// The parts of the general eigenproblem under their own names, and Sylvester's equation.

#include "dispatch/routines/schur.hpp"

#include "gpu/schur/hessenberg.hpp"

namespace hoist::dispatch {
namespace {

// The entries of a Schur form that LAPACK reads.
HostView schur_form(const HostView& t) {
  return is_complex(t.precision) ? t.triangle(Part::upper) : gpu::hessenberg(t);
}

// Calls `visit` with the rows of each block that has a selected eigenvalue.
template <class Visit>
void for_each_selected(const HostView& t, Integers select, Visit visit) {
  for (Range block; block.end < t.rows;) {
    block = {block.end, block.end + (begins_pair(t, block.end) ? 2 : 1)};
    if (select[block.begin] != 0 || select[block.end - 1] != 0) visit(block);
  }
}

Range active_rows(Reader& reader, Index first, Index last, Index n) {
  reader.require(1 <= first && first < last && last <= n);  // LAPACK has nothing to do for a single row
  return {first - 1, last};
}

bool gehrd(Reader& reader, N n, Integer first, Integer last, Array a, Integer lda, Array tau, Array work, Integer lwork,
           IntegerArray info) {
  const gpu::HessenbergReduction problem{a.matrix(n, n, lda), active_rows(reader, first, last, n), tau.vector(n - 1)};
  const Workspace workspace(reader, work, lwork, n);
  const Cost cost = schur_cost(problem.a.block(problem.active), {.reduces = true, .matrices = 3});
  return workspace.report(offer_lapack(reader, info, offer_whole<gpu::HessenbergReduction>, cost, problem));
}

bool orghr(Reader& reader, N n, Integer first, Integer last, Array a, Integer lda, Array tau, Array work, Integer lwork,
           IntegerArray info) {
  const gpu::HessenbergQ problem{{a.matrix(n, n, lda), active_rows(reader, first, last, n), tau.vector(n - 1)}};
  const Workspace workspace(reader, work, lwork, last - first);
  const Cost cost = lapack_cost(reader.precision, 2 * elimination_terms(problem.a.block(problem.active)), 2.0 / 3,
                                2.5 * problem.a.bytes(), problem.active.size() / 2.0, reflector_efficiency);
  return workspace.report(offer_lapack(reader, info, offer_whole<gpu::HessenbergQ>, cost, problem));
}

Info offer_iteration(Call& call, const gpu::SchurIteration& problem, const Eigenvalues& values) {
  const bool accumulates = problem.wants_schur_form || !problem.z.empty();
  const SchurWork work{.iterates = true, .accumulates = accumulates, .matrices = accumulates ? 4 : 0.5};
  if (!admit(call, schur_cost(problem.h.block(problem.active), work))) return std::nullopt;
  const auto result = run_whole(call, problem);
  if (result) values.store(result->values);
  return result ? Info(0) : std::nullopt;
}

bool hseqr(Reader& reader, Flag<0, 'E', 'S'> job, Flag<0, 'N', 'I', 'V'> vectors, N n, Integer first, Integer last,
           Array h, Integer ldh, Eigenvalues values, Array z, Integer ldz, Array work, Integer lwork,
           IntegerArray info) {
  const Range active = active_rows(reader, first, last, n);
  const HostView all_z = z.matrix(vectors == 'N' ? 0 : Index{n}, n, ldz);
  const gpu::SchurIteration problem{h.matrix(n, n, ldh), active,
                                    job == 'S',          vectors == 'V' ? all_z.block(active) : all_z,
                                    vectors == 'V',      reader.cpu};
  const Workspace workspace(reader, work, lwork, n);
  return workspace.report(offer_lapack(reader, info, offer_iteration, problem, values));
}

// The selected rows, and the swaps of two rows that bring them to the top.
std::pair<Index, Index> count_selected(const HostView& t, Integers select) {
  Index count = 0;
  Index swaps = 0;
  for_each_selected(t, select, [&](Range block) {
    swaps += block.size() * (block.begin - count);
    count += block.size();
  });
  return {count, swaps};
}

bool trsen(Reader& reader, Sense sense, Flag<0, 'N', 'V'> vectors, IntegerArray select, N n, Array t, Integer ldt,
           Array z, Integer ldz, Eigenvalues values, IntegerArray found, Array of_cluster, Array of_subspace,
           Array work, Integer lwork, IfReal<IntegerArray> iwork, IfReal<Integer> liwork, IntegerArray info) {
  const Conditions conditions{sense.letter, data_of(of_cluster), data_of(of_subspace), iwork ? iwork->data : nullptr,
                              liwork ? liwork->value : 1};
  const Sorting sorting{t.matrix(n, n, ldt), z.matrix(vectors == 'V' ? Index{n} : 0, n, ldz), select, values, found,
                        conditions};
  if (!reader.valid || lwork < 1 || conditions.liwork < 1) return false;
  const auto [count, swaps] = count_selected(sorting.t, select);
  const Index couplings = count * (n - count);
  const bool separates = sense == 'V' || sense == 'B';
  const Workspace workspace(reader, work, lwork,
                            sense == 'N' ? (liwork ? Index{n} : 1) : (separates ? 2 : 1) * couplings);
  reader.require(swaps > 0 && (!liwork || !separates || *liwork >= couplings));
  // A swap rotates two rows and columns of T and two columns of Z. In a window it takes a tenth of a launch's time.
  const Cost cost = lapack_cost(reader.precision, 4.0 * swaps * (n + sorting.z.rows), 1,
                                1.5 * sorting.t.bytes() + 3.0 * sorting.z.bytes(), swaps / 10.0, 0.01);
  if (!reader.valid || !admit(reader, cost)) return false;
  std::vector<Index> spare(n);
  info.set(0, sort_schur_form(reader, sorting, {spare.data(), reader.wide}));
  if (iwork) report_length(*iwork, *liwork);
  return workspace.report(true);
}

using Sides = Flag<0, 'R', 'L', 'B'>;
using Vectors = Flag<0, 'A', 'B', 'S'>;

bool trevc(Reader& reader, Sides sides, Vectors which, IntegerArray select, N n, Array t, Integer ldt, Array left,
           Integer ldl, Array right, Integer ldr, Integer room, IntegerArray found, Array, IfComplex<Array>,
           IntegerArray info) {
  gpu::SchurEigenvectors problem{.t = schur_form(t.matrix(n, n, ldt)), .transforms = which == 'B'};
  if (!reader.valid) return false;
  if (which == 'S') {
    for_each_selected(problem.t, select, [&](Range block) {
      for (Index k = block.begin; k < block.end; ++k) problem.selected.push_back(static_cast<std::int32_t>(k));
    });
  }
  const Index count = which == 'S' ? std::ssize(problem.selected) : Index{n};
  problem.left = left.matrix(sides == 'R' ? 0 : Index{n}, count, ldl);
  problem.right = right.matrix(sides == 'L' ? 0 : Index{n}, count, ldr);
  reader.require(0 < count && count <= room);
  const double sets = (sides == 'B' ? 2.0 : 1.0) * static_cast<double>(count) / static_cast<double>(n);
  const Cost cost = schur_cost(problem.t, {.sets_of_vectors = sets, .matrices = 0.5 + (which == 'B' ? 3 : 1) * sets});
  if (!offer_lapack(reader, info, offer_whole<gpu::SchurEigenvectors>, cost, problem)) return false;
  found.set(0, count);
  if (which != 'S' || is_complex(reader.precision)) return true;
  for_each_selected(problem.t, select, [&](Range block) {  // LAPACK marks a pair by its first
    select.set(block.end - 1, 0);
    select.set(block.begin, 1);
  });
  return true;
}

bool trevc3(Reader& reader, Sides sides, Vectors which, IntegerArray select, N n, Array t, Integer ldt, Array left,
            Integer ldl, Array right, Integer ldr, Integer room, IntegerArray found, Array work, Integer lwork,
            IfComplex<Array> rwork, IfComplex<Integer> lrwork, IntegerArray info) {
  const Workspace workspace(reader, work, lwork, (is_complex(reader.precision) ? 2 : 3) * n);
  reader.require(!lrwork || *lrwork >= n);
  return workspace.report(
      trevc(reader, sides, which, select, n, t, ldt, left, ldl, right, ldr, room, found, work, rwork, info));
}

// trsyl takes one entry at a time on one thread, and trsyl3 does most of its work in GEMM.
bool offer_sylvester(Reader& reader, Transpose op_a, Transpose op_b, Index sign, const HostView& a, const HostView& b,
                     const HostView& c, Array scale, double cpu_efficiency, IntegerArray info) {
  reader.require(std::abs(sign) == 1 && !c.empty() && !(is_complex(c.precision) && (op_a == 'T' || op_b == 'T')));
  const gpu::SylvesterEquation problem{op_a(schur_form(a)), op_b(schur_form(b)), static_cast<double>(sign), c};
  const auto steps = static_cast<double>(c.rows + c.cols);
  const Cost cost = lapack_cost(c.precision, static_cast<double>(c.rows) * c.cols * steps / 2, 1,
                                (a.bytes() + b.bytes()) / 2.0 + 3.0 * c.bytes(), 2 * steps, cpu_efficiency);
  if (!offer_lapack(reader, info, offer_whole<gpu::SylvesterEquation>, cost, problem)) return false;
  store_scalar(real_of(c.precision), 1, address_of(scale.vector(1)));
  return true;
}

bool trsyl(Reader& reader, Transpose op_a, Transpose op_b, Integer sign, M m, N n, Array a, Integer lda, Array b,
           Integer ldb, Array c, Integer ldc, Array scale, IntegerArray info) {
  return offer_sylvester(reader, op_a, op_b, sign, a.matrix(m, m, lda), b.matrix(n, n, ldb), c.matrix(m, n, ldc), scale,
                         0.003, info);
}

bool trsyl3(Reader& reader, Transpose op_a, Transpose op_b, Integer sign, M m, N n, Array a, Integer lda, Array b,
            Integer ldb, Array c, Integer ldc, Array scale, IfReal<IntegerArray>, IfReal<Integer> liwork, Array,
            Integer ldswork, IntegerArray info) {
  reader.require(ldswork >= 2 && (!liwork || *liwork >= 1));
  return offer_sylvester(reader, op_a, op_b, sign, a.matrix(m, m, lda), b.matrix(n, n, ldb), c.matrix(m, n, ldc), scale,
                         0.03, info);
}

}  // namespace

// Much of the iteration is in windows, at a cost that grows only with n² on the CPU, and with n on the device.
Cost schur_cost(const HostView& a, const SchurWork& work) {
  const auto n = static_cast<double>(std::max<Index>(a.rows, 1));
  const double reducing = work.reduces ? 5.0 / 3 : 0;
  const double iterating = work.iterates ? (work.accumulates ? 8 : 2) : 0;
  const double substituting = 2.0 / 3 * work.sets_of_vectors;
  const double terms = reducing + iterating + substituting;
  const double load = reducing / 0.25 + iterating / 0.7 + substituting / 0.04 + (work.iterates ? 1.2e5 / n : 0);
  const double steps =
      (work.reduces ? 3 : 0) + (work.iterates ? 30 * components(a.precision) : 0) + work.sets_of_vectors;
  const double share = work.reduces || work.iterates ? 1 : std::min(work.sets_of_vectors, 1.0);
  return lapack_cost(a.precision, terms * n * n * n, terms / share, work.matrices * a.bytes(), steps * n, terms / load);
}

void Eigenvalues::store(std::span<const Scalar> values) const {
  for (Index i = 0; i < std::ssize(values); ++i) {
    const HostView to = first.vector(1);
    store_scalar(to.precision, values[i], address_of(to, i));
    if (imaginary) store_scalar(to.precision, values[i].imag(), address_of(imaginary->vector(1), i));
  }
}

Index sort_schur_form(Call& call, const Sorting& sorting, Integers spare) {
  const HostView& t = sorting.t;
  const HostView& z = sorting.z;
  const Conditions& conditions = sorting.conditions;
  const auto [count, swaps] = count_selected(t, sorting.select);
  bool is_sorted = swaps == 0;
  if (!is_sorted) {
    const auto result = run_whole(call, gpu::SchurReordering{schur_form(t), z, sorting.select, call.cpu});
    if ((is_sorted = result.has_value())) sorting.values.store(result->values);
  }
  sorting.count.set(0, count);
  if (is_sorted && conditions.sense == 'N') return 0;
  if (is_sorted) call.reason = Reason::no_gpu_form;
  for (Index k = 0; k < t.rows; ++k) spare.set(k, is_sorted ? Index{k < count} : sorting.select[k]);

  const Index lwork = std::ssize(call.workspace) / size_of(t.precision);
  const auto trsen = [&](const auto&... rest) {
    return lapack_on_cpu(call, "trsen", conditions.sense, z.empty() ? 'N' : 'V', spare.data, t.rows, address_of(t),
                         t.leading(), address_of(z), z.leading(), data_of(sorting.values.first), rest...);
  };
  if (is_complex(t.precision))
    return trsen(sorting.count.data, conditions.of_cluster, conditions.of_subspace, call.workspace.data(), lwork);
  return trsen(data_of(*sorting.values.imaginary), sorting.count.data, conditions.of_cluster, conditions.of_subspace,
               call.workspace.data(), lwork, conditions.iwork, conditions.liwork);
}

constinit const Signature gehrd_signature = signature_of<gehrd>;
constinit const Signature orghr_signature = signature_of<orghr>;
constinit const Signature hseqr_signature = signature_of<hseqr>;
constinit const Signature trsen_signature = signature_of<trsen>;
constinit const Signature trevc_signature = signature_of<trevc>;
constinit const Signature trevc3_signature = signature_of<trevc3>;
constinit const Signature trsyl_signature = signature_of<trsyl>;
constinit const Signature trsyl3_signature = signature_of<trsyl3>;

}  // namespace hoist::dispatch
