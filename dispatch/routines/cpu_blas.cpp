#include "dispatch/routines/cpu_blas.hpp"

namespace hoist::dispatch {
namespace {

// trmm and trsm, which take the same arguments. B = op(A) B, or its transpose if B runs by rows.
void call_triangular(const fallback::Library& cpu, const char* routine, Scalar alpha, HostView a, HostView b) {
  const char side = b.by_rows ? 'R' : 'L';
  if (b.conjugate != 0) {
    a = a.conjugated();
    alpha = std::conj(alpha);
  }
  if (b.by_rows) {
    a = a.transposed();
    b = b.transposed();
  }
  cpu.call(b.precision, routine,
           {side,
            uplo_of(a),
            trans_of(a),
            diag_of(a),
            b.rows,
            b.cols,
            {b.precision, alpha},
            data_of(a),
            leading_of(a),
            data_of(b),
            leading_of(b)});
}

}  // namespace

void solve_on_cpu(const fallback::Library& cpu, const gpu::Solve& problem) {
  call_triangular(cpu, "trsm", problem.alpha, problem.a, problem.b);
}

void multiply_on_cpu(const fallback::Library& cpu, const gpu::Product& product) {
  if (product.a.triangular()) return call_triangular(cpu, "trmm", product.alpha, product.a, product.c);
  gpu::Product p = product.c.by_rows ? product.transposed() : product;
  if (p.c.conjugate != 0)
    p = {std::conj(p.alpha), p.a.conjugated(), p.b.conjugated(), std::conj(p.beta), p.c, p.both_ways};
  const auto& [alpha_value, a, b, beta_value, c, both_ways] = p;
  const Precision type = c.precision;
  const fallback::Argument alpha(type, alpha_value);
  const fallback::Argument beta(type, beta_value);
  const bool hermitian = is_complex(type) && (c.diagonal == Diagonal::real || product.a.rest == Rest::hermitian);

  if (product.a.mirrored()) {
    const HostView& mirrored = a.mirrored() ? a : b;
    const HostView& other = a.mirrored() ? b : a;
    cpu.call(type, hermitian ? "hemm" : "symm",
             {a.mirrored() ? 'L' : 'R', uplo_of(mirrored), c.rows, c.cols, alpha, data_of(mirrored),
              leading_of(mirrored), data_of(other), leading_of(other), beta, data_of(c), leading_of(c)});
  } else if (c.part == Part::all) {
    cpu.call(type, "gemm",
             {trans_of(a), trans_of(b), c.rows, c.cols, a.cols, alpha, data_of(a), leading_of(a), data_of(b),
              leading_of(b), beta, data_of(c), leading_of(c)});
  } else if (both_ways) {
    cpu.call(type, hermitian ? "her2k" : "syr2k",
             {uplo_of(c), trans_of(a), c.rows, a.cols, alpha, data_of(a), leading_of(a), data_of(b), leading_of(b),
              beta, data_of(c), leading_of(c)});
  } else if (p.b_is_a_transposed() && (hermitian || a.conjugate + b.conjugate == 0)) {
    cpu.call(
        type, hermitian ? "herk" : "syrk",
        {uplo_of(c), trans_of(a), c.rows, a.cols, alpha, data_of(a), leading_of(a), beta, data_of(c), leading_of(c)});
  } else {
    cpu.call(type, "gemmt",
             {uplo_of(c), trans_of(a), trans_of(b), c.rows, a.cols, alpha, data_of(a), leading_of(a), data_of(b),
              leading_of(b), beta, data_of(c), leading_of(c)});
  }
}

}  // namespace hoist::dispatch
