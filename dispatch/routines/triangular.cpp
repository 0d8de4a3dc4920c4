// Solving with a triangular matrix, inverting it and estimating its condition.

#include "dispatch/routines/lapack.hpp"

namespace hoist::dispatch {
namespace {

bool trsm(Reader& reader, Side side, Uplo uplo, Transpose op, Diag diag, M m, N n, Factor alpha, Array a, Integer lda,
          Array b, Integer ldb) {
  const Index order = side == 'L' ? m.value : n.value;
  const Solve problem{alpha, side(op(a.matrix(order, order, lda).triangle(uplo.part(), diag.kind()))),
                      side(b.matrix(m, n, ldb))};
  return reader.valid && offer(reader, problem);
}

Info offer_triangle_solve(Call& call, const HostView& t, const HostView& b) {
  const Solve problem{1, t, b};
  if (b.empty() || !admit(call, cost_of(problem))) return std::nullopt;
  if (is_singular(t)) return leave_to_cpu(call);
  carry_out(call, problem);
  return 0;
}

bool trtrs(Reader& reader, Uplo uplo, Transpose op, Diag diag, N n, Nrhs nrhs, Array a, Integer lda, Array b,
           Integer ldb, IntegerArray info) {
  return offer_lapack(reader, info, offer_triangle_solve, op(a.matrix(n, n, lda).triangle(uplo.part(), diag.kind())),
                      b.matrix(n, nrhs, ldb));
}

bool trtri(Reader& reader, Uplo uplo, Diag diag, N n, Array a, Integer lda, IntegerArray info) {
  return offer_lapack(reader, info, offer_triangle_function,
                      gpu::TriangleFunction{lower_triangle(a, n, lda, uplo, diag.kind()), true, false});
}

bool trcon(Reader& reader, Norm norm, Uplo uplo, Diag diag, N n, Array a, Integer lda, Array rcond, Array work, Array,
           IntegerArray info) {
  const HostView triangle = a.matrix(n, n, lda).triangle(uplo.part(), diag.kind());
  return estimate_condition(reader, {gpu::ConditionProblem::Kind::triangle, norm(triangle)}, rcond, work, info);
}

}  // namespace

constinit const Signature trsm_signature = signature_of<trsm>;
constinit const Signature trtrs_signature = signature_of<trtrs>;
constinit const Signature trtri_signature = signature_of<trtri>;
constinit const Signature trcon_signature = signature_of<trcon>;

}  // namespace hoist::dispatch
