// Factorisations that pivot on both sides, in LAPACK's formats, and what is done with their factors.
#pragma once

#include <vector>

#include "gpu/lapack/permutation.hpp"

namespace hoist::gpu {

// For a lower triangle: the row, counted from 1, that each step exchanged with its own, negated for both steps of a
// block of two.
using Swaps = std::vector<std::int32_t>;

struct SymmetricPivots {
  Swaps swaps;
  Index stop = 0;  // the first zero pivot, or the first that was too small for Cholesky, counted from 1
};

// LAPACK works on an upper triangle from its last column, as on the lower one of the reversed matrix.
template <class Memory>
View<Memory> as_lower(const View<Memory>& a) {
  return a.part == Part::upper ? a.reversed() : a;
}

// A = L D L' by Bunch and Kaufman's pivots, for either triangle of a symmetric or Hermitian matrix. The swaps are those
// of as_lower(A). These two wait for the main stream.
SymmetricPivots factor_indefinite(Session& session, const DeviceView& a);

// P' A P = L L' for a lower triangle, up to the first pivot after the first that is at most `tolerance`.
SymmetricPivots factor_semidefinite(Session& session, const DeviceView& a, double tolerance);

// Row k of P' A is row order[k] of A, for a matrix with this many rows.
std::vector<std::int32_t> order_after(const Swaps& swaps, Index rows);

class IndefiniteFactors {
 public:
  // Takes a copy of factors that have no zero pivot.
  IndefiniteFactors(Session& session, const DeviceView& factors, const Swaps& swaps);

  // B = inverse(A) B, on the main stream.
  void solve(const DeviceView& b) const;
  // The stored part of X = inverse(A), which has the structure of the factors. This uses up the copy.
  void invert(const DeviceView& x) const;

 private:
  DeviceView l() const { return factors_.triangle(Part::lower, Diagonal::unit); }
  void divide(const DeviceView& b) const;

  Session& session_;
  bool is_reversed_;
  DeviceView factors_;
  DeviceView begins_block_;
  DeviceView below_;
  Permutation order_;
  Permutation inverse_order_;
};

}  // namespace hoist::gpu
