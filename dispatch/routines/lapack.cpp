#include "dispatch/routines/lapack.hpp"

namespace hoist::dispatch {
namespace {

Cost cost_of(const gpu::TriangleFunction& problem) {
  const double passes = problem.inverse && problem.gram ? 2 : 1;  // of n³ / 6 terms
  const HostView& l = problem.l;
  return lapack_cost(l.precision, passes * elimination_terms(l) / 2, passes / 6, 2 * l.stored_bytes(), l.rows / 4.0,
                     0.5);
}

void carry_out_in_halves(Call& call, const gpu::TriangleFunction& problem) {
  const auto& [l, inverse, gram] = problem;
  const auto [first, second] = halves({0, l.cols});
  const HostView l21 = l.block(second, first).general();
  if (inverse) {
    carry_out(call, Solve{-1, l.block(second), l21});  // X21 = -inverse(L22) L21 inverse(L11)
    carry_out(call, Solve{1, l.block(first).transposed(), l21.transposed()});
  }
  carry_out(call, gpu::TriangleFunction{l.block(first), inverse, gram});
  if (gram) {
    carry_out(call, Product{1, l21.adjoint(), l21, 1, l.block(first).triangle(Part::lower, Diagonal::real)});
    carry_out(call, Product{1, l.block(second).adjoint(), l21, 0, l21});
  }
  carry_out(call, gpu::TriangleFunction{l.block(second), inverse, gram});
}

}  // namespace

void store_length(const HostView& workspace, Index length) {
  auto single = static_cast<float>(length);
  if (static_cast<Index>(single) < length) single = std::nextafter(single, INFINITY);
  store_scalar(workspace.precision, is_double(workspace.precision) ? static_cast<double>(length) : single,
               address_of(workspace));
}

bool estimate_condition(Reader& reader, gpu::ConditionProblem problem, Array rcond, Array work, IntegerArray info) {
  const HostView& a = problem.a;
  const double norm = problem.norm.value_or(1);
  if (!reader.valid || a.empty() || !std::isnormal(norm) || norm < 0) return false;
  // About five solves, which LAPACK does on one thread and with care.
  const double triangles = problem.kind == gpu::ConditionProblem::Kind::triangle ? 1 : 2;
  const auto n = static_cast<double>(a.rows);
  if (!admit(reader,
             {n, 2.5 * triangles * n * n * flops_per_term(a.precision), a.stored_bytes(), triangles * n / 2, 0.004}))
    return false;
  problem.cpu = reader.cpu;
  const auto result = run_whole(reader, problem);
  if (!result) return false;
  store_scalar(real_of(a.precision), result->reciprocal, address_of(rcond.vector(1)));
  std::ranges::copy(result->vectors, address_of(work.vector(1)));  // LAPACK's latdf goes on with them
  info.set(0, 0);
  return true;
}

// The last columns of each result are the same function of the last columns of L, which is all that a failed device
// leaves to do.
void carry_out(Call& call, const gpu::TriangleFunction& problem) {
  const auto& [l, inverse, gram] = problem;
  if (l.empty()) return;
  const auto tried = attempt(call, cost_of(problem), problem);
  if (tried.has_written())
    return carry_out(call, gpu::TriangleFunction{l.block({tried.progress, l.cols}), inverse, gram});
  if (inverse && gram) {
    carry_out(call, gpu::TriangleFunction{l, true, false});
    carry_out(call, gpu::TriangleFunction{l, false, true});
  } else if (tried.should_halve(l.cols)) {
    carry_out_in_halves(call, problem);
  } else if (inverse) {
    lapack_on_cpu(call, "trtri", uplo_of(l), diag_of(l), l.rows, data_of(l), leading_of(l));
  } else {
    lapack_on_cpu(call, "lauum", uplo_of(l), l.rows, data_of(l), leading_of(l));
  }
}

Info offer_triangle_function(Call& call, const gpu::TriangleFunction& problem) {
  if (problem.l.empty() || !admit(call, cost_of(problem))) return std::nullopt;
  if (problem.inverse && is_singular(problem.l)) return leave_to_cpu(call);
  carry_out(call, problem);
  return 0;
}

}  // namespace hoist::dispatch
