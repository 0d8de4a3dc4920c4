// Products in double precision from products of bytes (kernels/emulation.cl), where that is faster and is certified.
#pragma once

#include <optional>

#include "gpu/blas/packing.hpp"

namespace hoist::gpu {

// Of a product: C is m by n.
struct Shape {
  Index m;
  Index n;
  Index k;
};

// Shallower products are never emulated: their certificate would not keep those with the identity exact.
inline constexpr Index least_emulated_depth = 16;

Index emulation_bytes(Precision precision, Shape shape);

// The pieces in which to emulate a product, or nothing if it is better done natively. Cuts are at multiples of any
// form's tiles and slabs.
std::optional<Shape> emulated_pieces(const Stream& stream, Precision precision, Shape whole);

// Enqueues C = alpha A B + beta C for the tiles of C that can be certified.
class Emulation {
 public:
  Emulation(Stream& stream, Scalar alpha, const DeviceView& a, const DeviceView& b, Scalar beta, const DeviceView& c);

  // Under which the native GEMM does the other tiles.
  Condition rest() const { return {Condition::if_out_of_range, verdicts_.memory, verdicts_.offset, verdicts_.rows}; }

 private:
  Scratch memory_;
  DeviceView verdicts_;
};

}  // namespace hoist::gpu
