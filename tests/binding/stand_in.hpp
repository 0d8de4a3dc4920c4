// A small BLAS that is not OpenBLAS. Like MKL, it returns a complex value through a hidden first argument.
#pragma once

#include <complex>

using Integer = INTEGER;
using Complex = std::complex<double>;

extern "C" {
void zdotc_(Complex* result, const Integer* n, const Complex* x, const Integer* incx, const Complex* y,
            const Integer* incy);
Integer idamax_(const Integer* n, const double* x, const Integer* incx);
// Whatever it is given, this returns THREADS, by which a caller learns whom it has reached.
double dasum_(const Integer* n, const double* x, const Integer* incx);
// For operands that are not transposed.
void dgemm_(const char*, const char*, const Integer* m, const Integer* n, const Integer* k, const double* alpha,
            const double* a, const Integer* lda, const double* b, const Integer* ldb, const double* beta, double* c,
            const Integer* ldc);
// This only reports that it was called, with info = -THREADS.
void dgetrf_(const Integer* m, const Integer* n, double* a, const Integer* lda, Integer* pivots, Integer* info);
int openblas_get_num_threads();
long products_done();
}
