// The BLAS calls, as views of the caller's memory.
#pragma once

#include "gpu/view.hpp"

namespace hoist::gpu {

// C = alpha A B + beta C, on the stored part of C. At most one of A and C has a structure.
//   gemm    none            symm, hemm   A mirrored        trmm   A triangular, and C is B
//   gemmt   C triangular    syrk, herk   the same, and B is A transposed
struct Product {
  using Progress = Index;  // the columns of C that are written

  Scalar alpha;
  HostView a;
  HostView b;
  Scalar beta;
  HostView c;
  bool both_ways = false;  // syr2k and her2k: the mirror image of alpha A B is added too

  // The image of an operand, and of alpha, in the second term of such a product.
  template <class Memory>
  View<Memory> image(const View<Memory>& operand) const {
    return operand.transposed().conjugated(c.diagonal == Diagonal::real);
  }
  Scalar image_alpha() const { return c.diagonal == Diagonal::real ? std::conj(alpha) : alpha; }

  double volume() const { return static_cast<double>(c.rows) * c.cols * a.cols; }
  double flops() const {
    return volume() * flops_per_term(c.precision) * (both_ways ? 2 : 1) / (a.triangular() || c.triangular() ? 2 : 1);
  }
  double bytes_of_b() const { return b_is_a_transposed() ? 0 : b.stored_bytes(); }

  // The columns of C are done in the order in which each needs the fewest new rows of A.
  bool runs_backwards() const { return c.part == Part::lower; }
  Range columns_at(Range steps) const { return runs_backwards() ? steps.from_end(c.cols) : steps; }

  bool b_is_a_transposed() const { return b.transposed().same_entries(a) && a.part == Part::all; }
  Product transposed() const { return {alpha, b.transposed(), a.transposed(), beta, c.transposed(), both_ways}; }
};

// B = alpha inverse(A) B for a triangular A.
struct Solve {
  using Progress = Index;

  Scalar alpha;
  HostView a;
  HostView b;

  // The rows that substitution reaches at these steps, in B or within the part of it that the first `height` steps
  // cover.
  Range rows_at(Range steps, Index height) const { return a.part == Part::lower ? steps : steps.from_end(height); }
  Range rows_at(Range steps) const { return rows_at(steps, b.rows); }
};

// y = alpha A x + beta y. The vectors are columns; one with a negative increment lies in memory last entry first.
struct VectorProduct {
  using Progress = Index;

  Product product;
  bool x_reversed = false;
  bool y_reversed = false;
};

}  // namespace hoist::gpu
