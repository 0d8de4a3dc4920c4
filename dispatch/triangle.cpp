// Routines that replace a lower triangle L by a function of it. In each, the last columns of the result are the same
// function of the last columns of L, which is all that a failed device leaves to do.

#include "dispatch/lapack_piece.hpp"

namespace hoist::dispatch {
namespace {

struct TriangleRoutine {
  gpu::LapackJob job;
  double passes;  // of n³ / 6 terms
  void (*in_halves)(Call&, const HostView&);
  void (*on_cpu)(Call&, const HostView&);

  Cost cost(const HostView& l) const {
    return lapack_cost(l.precision, passes * elimination_terms(l) / 2, passes / 6, 2 * l.stored_bytes(), l.rows / 4.0,
                       0.5);
  }

  void carry_out(Call& call, const HostView& l) const {
    if (l.empty()) return;
    const Attempt tried(call, cost(l), {l}, job);
    if (tried.a_columns > 0) return carry_out(call, l.block({tried.a_columns, l.cols}));
    (tried.should_halve(l.cols) ? in_halves : on_cpu)(call, l);
  }
};

void multiply_triangle(Call& call, const HostView& l);

constexpr TriangleRoutine inverse{
    gpu::invert_triangle, 1,
    [](Call& call, const HostView& l) {
      const auto [first, second] = halves({0, l.cols});
      const HostView l21 = l.block(second, first).general();
      carry_out(call, Solve{-1, l.block(second), l21});  // X21 = -inverse(L22) L21 inverse(L11)
      carry_out(call, Solve{1, l.block(first).transposed(), l21.transposed()});
      invert_triangle(call, l.block(first));
      invert_triangle(call, l.block(second));
    },
    [](Call& call, const HostView& l) {
      lapack_on_cpu(call, "trtri", uplo_of(l), diag_of(l), l.rows, data_of(l), leading_of(l));
    }};

constexpr TriangleRoutine product{
    gpu::multiply_triangle, 1,
    [](Call& call, const HostView& l) {
      const auto [first, second] = halves({0, l.cols});
      const HostView l21 = l.block(second, first).general();
      multiply_triangle(call, l.block(first));
      carry_out(call, Product{1, l21.adjoint(), l21, 1, l.block(first).triangle(Part::lower, Diagonal::real)});
      carry_out(call, Product{1, l.block(second).adjoint(), l21, 0, l21});
      multiply_triangle(call, l.block(second));
    },
    [](Call& call, const HostView& l) { lapack_on_cpu(call, "lauum", uplo_of(l), l.rows, data_of(l), leading_of(l)); }};

void multiply_triangle(Call& call, const HostView& l) { product.carry_out(call, l); }

void invert_then_multiply(Call& call, const HostView& l) {
  invert_triangle(call, l);
  multiply_triangle(call, l);
}

constexpr TriangleRoutine cholesky_inverse{gpu::invert_with_cholesky, 2, invert_then_multiply, invert_then_multiply};

bool is_singular(const HostView& t) {
  return t.diagonal != Diagonal::unit && gpu::first_on_diagonal(t, gpu::is_zero) != 0;
}

Info offer(Call& call, const TriangleRoutine& routine, const HostView& l) {
  if (l.empty() || !admit(call, routine.cost(l))) return std::nullopt;
  if (&routine != &product && is_singular(l)) return leave_to_cpu(call);
  routine.carry_out(call, l);
  return 0;
}

}  // namespace

void invert_triangle(Call& call, const HostView& l) { inverse.carry_out(call, l); }

Info offer_triangle_inverse(Call& call, const HostView& l) { return offer(call, inverse, l); }
Info offer_triangle_product(Call& call, const HostView& l) { return offer(call, product, l); }
Info offer_cholesky_inverse(Call& call, const HostView& l) { return offer(call, cholesky_inverse, l); }

Info offer_triangle_solve(Call& call, const HostView& t, const HostView& b) {
  const Solve problem{1, t, b};
  if (b.empty() || !admit(call, cost_of(problem))) return std::nullopt;
  if (is_singular(t)) return leave_to_cpu(call);
  carry_out(call, problem);
  return 0;
}

}  // namespace hoist::dispatch
