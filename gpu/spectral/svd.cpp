#include "gpu/spectral/svd.hpp"

#include <cmath>

#include "gpu/blas/elementwise.hpp"
#include "gpu/blas/multiply.hpp"
#include "gpu/lapack/inspect.hpp"

namespace hoist::gpu {

Svd::Svd(Session& session, const DeviceView& a, bool wants_u, bool wants_v, Accuracy accuracy)
    : session_(session),
      wide_(a.rows < a.cols),
      scaled_(session, wide_ ? a.adjoint() : a, accuracy),
      reduced_(session, scaled_.view(), scaled_.stages()),
      spectrum_(
          Spectrum::of_bidiagonal(session, reduced_.band(), wide_ ? wants_v : wants_u, wide_ ? wants_u : wants_v)) {}

std::vector<double> Svd::read_values() {
  scaled_values_ = spectrum_.read_values();
  scaled_.require_grading_in(reduced_.band(), scaled_values_);
  return scaled_.unscaled(scaled_values_);
}

void Svd::write_vectors(Side side, const DeviceView& to) const {
  spectrum_.write_vectors(side, {0, scaled_.view().cols}, to);
  side == Side::left ? reduced_.apply_q(false, to) : reduced_.apply_p(false, to);
  (side == Side::left ? scaled_.rows() : scaled_.cols()).undo(to);
}

Index Svd::rank(double threshold) const {
  return std::ranges::count_if(scaled_values_,
                               [cut = threshold * scaled_values_.front()](double value) { return value > cut; });
}

// A tall A is Q U S V' P', so X = P V inverse(S) U' Q' B. For a wide one the two sides change places.
void Svd::solve_minimum_norm(Index rank, const DeviceView& b, const DeviceView& spare) const {
  Stream& stream = session_.main;
  const double largest_in_b = largest_entry(session_, b);
  const int b_exponent = largest_in_b == 0 ? 0 : std::ilogb(largest_in_b);
  shift_exponents(stream, b, -b_exponent, b);
  const Index size = scaled_.view().cols;
  const DeviceView top = b.row_block({0, size});
  wide_ ? scaled_.cols().apply(top) : scaled_.rows().apply(b);
  wide_ ? reduced_.apply_p(true, top) : reduced_.apply_q(true, b);

  const DeviceView vectors = DeviceView::column_major(spare.memory, b.precision, size, rank, size);
  const Scratch coordinates(stream, b.precision, rank, b.cols);
  spectrum_.write_vectors(wide_ ? Side::right : Side::left, {0, rank}, vectors);
  multiply(stream, 1, vectors.adjoint(), top, 0, coordinates);
  spectrum_.write_vectors(wide_ ? Side::left : Side::right, {0, rank}, vectors, true);
  multiply(stream, 1, vectors, coordinates, 0, top);
  wide_ ? reduced_.apply_q(false, b) : reduced_.apply_p(false, top);

  const DeviceView x = wide_ ? b : top;
  (wide_ ? scaled_.rows() : scaled_.cols()).undo(x);
  const DeviceView residual = b.row_block({x.rows, b.rows});
  shift_exponents(stream, x, b_exponent - scaled_.exponent(), x);
  shift_exponents(stream, residual, b_exponent, residual);
  if (scaled_values_.front() == 0) fill(stream, 0, 0, residual);  // as LAPACK does for a zero matrix
}

}  // namespace hoist::gpu
