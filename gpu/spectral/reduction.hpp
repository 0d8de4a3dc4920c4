// Householder reductions to a real band, for a column-major matrix whose largest entry is about 1.
#pragma once

#include <optional>

#include "gpu/lapack/qr.hpp"

namespace hoist::gpu {

// The diagonal and the entries beside it in turn, as one real column that ends with a zero.
using Band = DeviceView;

// A matrix for the reductions to work in, whose columns begin on cache lines.
DeviceView allocate_aligned(Session& session, Precision precision, Index rows, Index cols);

// A = Q T Q' for the lower triangle of a Hermitian matrix, which the reflectors replace.
class Tridiagonal {
 public:
  Tridiagonal(Session& session, const DeviceView& a);

  const Band& band() const { return band_; }
  // C = Q C
  void apply_q(const DeviceView& c) const;

 private:
  Session& session_;
  DeviceView a_;
  DeviceView tau_;
  Band band_;
};

// A = Q (B; 0) P' for a matrix that is not wide, which the reflectors replace. B is upper bidiagonal.
class Bidiagonal {
 public:
  Bidiagonal(Session& session, const DeviceView& a);

  // Whether A is so tall that it is first reduced to a triangle by QR.
  static bool begins_with_qr(Index rows, Index cols) { return 2 * rows > 3 * cols; }

  const Band& band() const { return band_; }
  // C = Q C or Q' C, and the same with P.
  void apply_q(bool adjoint, const DeviceView& c) const;
  void apply_p(bool adjoint, const DeviceView& c) const;

 private:
  Session& session_;
  std::optional<Qr> qr_;
  DeviceView a_;
  DeviceView tau_;  // of Q in its first row and of P in its second
  Band band_;
};

}  // namespace hoist::gpu
