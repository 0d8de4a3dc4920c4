#include "tests/binding/stand_in.hpp"

#include <atomic>

namespace {

std::atomic<long> products = 0;

}  // namespace

void zdotc_(Complex* result, const Integer* n, const Complex* x, const Integer* incx, const Complex* y,
            const Integer* incy) {
  *result = 0;
  for (Integer i = 0; i < *n; ++i) *result += std::conj(x[i * *incx]) * y[i * *incy];
}

Integer idamax_(const Integer* n, const double* x, const Integer* incx) {
  Integer best = 0;
  for (Integer i = 1; i < *n; ++i) best = std::abs(x[i * *incx]) > std::abs(x[best * *incx]) ? i : best;
  return *n > 0 ? best + 1 : 0;
}

double dasum_(const Integer*, const double*, const Integer*) { return THREADS; }

void dgemm_(const char*, const char*, const Integer* m, const Integer* n, const Integer* k, const double* alpha,
            const double* a, const Integer* lda, const double* b, const Integer* ldb, const double* beta, double* c,
            const Integer* ldc) {
  ++products;
  for (Integer j = 0; j < *n; ++j) {
    double* column = c + j * *ldc;
    for (Integer i = 0; i < *m; ++i) column[i] = *beta == 0 ? 0 : *beta * column[i];
    for (Integer l = 0; l < *k; ++l) {
      for (Integer i = 0; i < *m; ++i) column[i] += *alpha * a[i + l * *lda] * b[l + j * *ldb];
    }
  }
}

void dgetrf_(const Integer*, const Integer*, double*, const Integer*, Integer*, Integer* info) { *info = -THREADS; }

#if THREADS > 1
int openblas_get_num_threads() { return THREADS; }
#endif

long products_done() { return products; }
