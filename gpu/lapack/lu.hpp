// P A = L U with partial pivoting, in LAPACK's format, and what is done with the factors.
#pragma once

#include "gpu/lapack/factorization.hpp"

namespace hoist::gpu {

// Pivots on the device are 32-bit, 1-based row numbers, negated where the pivot is zero.
using Pivot = std::int32_t;

// Makes the interchanges of these steps, or undoes them.
void swap_rows(Stream& stream, const DeviceView& a, const DeviceView& pivots, Range steps, bool backward = false);

class Lu : public Factorization {
 public:
  Lu(Session& session, const DeviceView& a);

  const DeviceView& pivots() const { return pivots_; }

  void factor_block(Stream& stream, Range block) override;
  void apply(Stream& stream, Range factored, Range columns) override;
  void update_left(Stream& stream, Range block) override;
  Index units_needed(const Stream& stream, Range block) const override;

 private:
  void factor_panel(Stream& stream, Range panel);
  void eliminate(Stream& stream, Range factored, Range columns);

  DeviceView pivots_;
};

// B = inverse(A) B, from A's factors. If `factors` is transposed, so is the A that they stand for.
void solve_with_lu(Stream& stream, const DeviceView& factors, const DeviceView& pivots, const DeviceView& b);

// The same without the interchanges.
void solve_with_triangles(Stream& stream, const DeviceView& factors, const DeviceView& b);

// X = inverse(A), from A's factors.
void invert_with_lu(Stream& stream, const DeviceView& factors, const DeviceView& pivots, const DeviceView& x);

}  // namespace hoist::gpu
