// Householder reductions to a real band, for a column-major matrix whose largest entry is about 1.
#pragma once

#include <optional>

#include "gpu/spectral/band_chase.hpp"
#include "gpu/spectral/band_reduction.hpp"

namespace hoist::gpu {

// The diagonal and the entries beside it in turn, as one real column that ends with a zero.
using Band = DeviceView;

// A matrix for the reductions to work in, whose columns begin on cache lines.
DeviceView allocate_aligned(Session& session, Precision precision, Index rows, Index cols);

// A reduction by way of a wider band. It reads A far less often, and takes twice the arithmetic to apply.
class TwoStages {
 public:
  TwoStages(Session& session, const DeviceView& a, const Band& band);

  // Whether they are faster for A, and the device has room for them beside any driver's other needs.
  static bool pay_for(const Session& session, const DeviceView& a);

  // C = Q C or Q' C, and the same with P.
  void apply_q(bool adjoint, const DeviceView& c) const { apply(first_.left, second_.left, adjoint, c); }
  void apply_p(bool adjoint, const DeviceView& c) const { apply(first_.right.value(), second_.right, adjoint, c); }

 private:
  void apply(const Qr& first, const ChasedReflectors& second, bool adjoint, const DeviceView& c) const;

  Session& session_;
  BandReduction first_;
  Chase second_;
};

// Only one stage mixes a graded matrix's rows in the order that keeps its small values.
enum class Stages : std::uint8_t { one, fastest };

// A = Q T Q' for the lower triangle of a Hermitian matrix, which the reflectors replace.
class Tridiagonal {
 public:
  Tridiagonal(Session& session, const DeviceView& a, Stages stages);

  const Band& band() const { return band_; }
  // C = Q C
  void apply_q(const DeviceView& c) const;

 private:
  Session& session_;
  DeviceView a_;
  DeviceView tau_;
  Band band_;
  std::optional<TwoStages> two_stages_;
};

// A = Q (B; 0) P' for a matrix that is not wide, which the reflectors replace. B is upper bidiagonal.
class Bidiagonal {
 public:
  Bidiagonal(Session& session, const DeviceView& a, Stages stages);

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
  std::optional<TwoStages> two_stages_;
};

}  // namespace hoist::gpu
