// The Hermitian problems A x = λ B x (type 1), A B x = λ x (2) and B A x = λ x (3), for B = L L'.
#pragma once

#include "gpu/blas/elementwise.hpp"
#include "gpu/blas/multiply.hpp"
#include "gpu/blas/solve.hpp"

namespace hoist::gpu {

// A becomes the matrix of the standard problem with the same eigenvalues.
inline void reduce_to_standard(Stream& stream, Index type, const DeviceView& a, const DeviceView& l) {
  const Scratch w(stream, a.precision, a.rows, a.cols);
  if (type == 1) {  // inverse(L) A inverse(L')
    copy(stream, a, w);
    solve(stream, l, w);
    solve(stream, l, w.adjoint());
    copy(stream, w, a);
  } else {  // L' A L
    multiply(stream, 1, a, l, 0, w);
    multiply(stream, 1, l.adjoint(), w, 0, a.triangle(a.part, Diagonal::real));
  }
}

// The standard problem's eigenvectors become those of the generalized one.
inline void restore_vectors(Stream& stream, Index type, const DeviceView& l, const DeviceView& x) {
  if (type != 3) return solve(stream, l.adjoint(), x);
  const Scratch y(stream, x.precision, x.rows, x.cols);
  copy(stream, x, y);
  multiply(stream, 1, l, y, 0, x);
}

}  // namespace hoist::gpu
