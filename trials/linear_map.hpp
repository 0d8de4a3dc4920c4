// Matrix expressions that are never formed, only applied to a vector in extended precision. That checks an O(n^3)
// result in O(n^2) time, with no BLAS involved.
#pragma once

#include <functional>
#include <vector>

#include "trials/matrix.hpp"

namespace hoist::trials {

// An entry of a vector, with the sum of the squares of the terms behind it: the scale of its rounding errors.
struct Entry {
  std::complex<long double> value;
  double weight = 0;
};
using Probe = std::vector<Entry>;

struct LinearMap {
  Index rows;
  Index cols;
  std::function<Probe(Probe, bool transposed)> apply;
};

LinearMap band(const Matrix& a, Band part);
inline LinearMap dense(const Matrix& a) { return band(a, {}); }
LinearMap triangle(const Matrix& a, char uplo, char diag = 'N');
// The whole matrix from one triangle. `mirror` is 'T' for a symmetric matrix and 'C' for a Hermitian one.
LinearMap mirrored(const Matrix& a, char uplo, char mirror = 'C');
LinearMap identity(Index rows, Index cols);
LinearMap diagonal(const Matrix& column);
// The P of A = P L U, from LAPACK's 1-based interchanges. Throws if one is out of range.
LinearMap permutation(Index order, const std::vector<int>& pivots);
// The P whose column j is column order[j] of the identity, counted from 1.
LinearMap reordering(std::vector<int> order);
// H(1) H(2) ... H(k) as geqrf stores it, or with `in_rows` the adjoint of gelqf's Q.
LinearMap reflectors(const Matrix& a, const Matrix& tau, bool in_rows);

// `trans` is BLAS's N, T or C.
LinearMap op(char trans, const LinearMap& a);
inline LinearMap adjoint(const LinearMap& a) { return op('C', a); }
LinearMap operator*(const LinearMap& a, const LinearMap& b);
LinearMap operator*(Scalar alpha, const LinearMap& a);
LinearMap operator+(const LinearMap& a, const LinearMap& b);
// A B for `side` L, and B A for R.
inline LinearMap on_side(char side, const LinearMap& a, const LinearMap& b) { return side == 'L' ? a * b : b * a; }

// An estimate of |reference - other| / |reference|, where the norm of a product allows for cancellation in it.
double relative_difference(const LinearMap& reference, const LinearMap& other);
// Exact for a stored matrix, a triangle or a mirrored triangle.
double frobenius_norm(const LinearMap& a);

}  // namespace hoist::trials
