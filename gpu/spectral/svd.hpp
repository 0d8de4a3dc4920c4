// A = U S V' for a matrix on the device, and the least-squares solutions that follow from it.
#pragma once

#include "gpu/spectral/divide_and_conquer.hpp"
#include "gpu/spectral/scaling.hpp"

namespace hoist::gpu {

class Svd {
 public:
  // Enqueues the work. That goes on in a copy, so the memory of A is then free for other use.
  Svd(Session& session, const DeviceView& a, bool wants_u, bool wants_v, Accuracy accuracy);

  // Waits for the values, which descend. The rest comes after this.
  std::vector<double> read_values();

  // As many columns as `to` has, which is at least the number of values.
  void write_u(const DeviceView& to) const { write_vectors(wide_ ? Side::right : Side::left, to); }
  void write_v(const DeviceView& to) const { write_vectors(wide_ ? Side::left : Side::right, to); }

  // The number of values above this share of the largest.
  Index rank(double threshold) const;
  // B has as many rows as the longer side of A, with zeros below A's. They become the shortest X that minimises
  // ‖A X - B‖ at this rank, and below it the residual, as in gelsd. `spare` is a dense matrix of A's size.
  void solve_minimum_norm(Index rank, const DeviceView& b, const DeviceView& spare) const;

 private:
  using Side = Spectrum::Side;

  void write_vectors(Side side, const DeviceView& to) const;

  Session& session_;
  bool wide_;  // the members below are then of A'
  ScaledMatrix scaled_;
  Bidiagonal reduced_;
  Spectrum spectrum_;
  std::vector<double> scaled_values_;
};

}  // namespace hoist::gpu
