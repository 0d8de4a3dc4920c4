// A BLAS with one fault in each routine. It has no others, and no LAPACK.
#include <unistd.h>

#include <csignal>

namespace {

using Int = const int&;

template <class Real>
void multiply(int m, int n, int k, Real alpha, const Real* a, int lda, const Real* b, int ldb, Real beta, Real* c,
              int ldc) {
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < m; ++i) {
      Real sum = 0;
      for (int l = 0; l < k; ++l) sum += a[i + l * lda] * b[l + j * ldb];
      c[i + j * ldc] = alpha * sum + beta * c[i + j * ldc];
    }
  }
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

// Past size 64, one entry is slightly wrong.
void dgemm_(const char*, const char*, Int m, Int n, Int k, const double& alpha, const double* a, Int lda,
            const double* b, Int ldb, const double& beta, double* c, Int ldc) {
  multiply(m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
  if (m > 64) c[64] += 1e-9;
}

// The result is right, but the padding is overwritten.
void sgemm_(const char*, const char*, Int m, Int n, Int k, const float& alpha, const float* a, Int lda, const float* b,
            Int ldb, const float& beta, float* c, Int ldc) {
  multiply(m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
  if (ldc > m) c[m] = 0;
}

void cgemm_() { std::raise(SIGFPE); }

void zgemm_() { pause(); }
}
#pragma GCC visibility pop
