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

struct EmulationPlan {
  Shape piece;      // cuts are at multiples of any form's tiles and slabs
  double speed_up;  // over the native GEMM
};

// Nothing if the product is better done natively.
std::optional<EmulationPlan> plan_emulation(const Stream& stream, Precision precision, Shape whole);

// Products with one B, which is converted once.
class Emulation {
 public:
  // Unless it `is_shared` by several products, B is left alone if no tile is certified.
  Emulation(Stream& stream, const DeviceView& b, Index most_rows, bool is_shared);

  // Enqueues C = alpha A B + beta C for the tiles of C that can be certified. Returns the condition under which the
  // native GEMM does the others, which holds until the next product.
  Condition multiply(Scalar alpha, const DeviceView& a, Scalar beta, const DeviceView& c);

 private:
  void launch(const char* kernel, Index items, std::initializer_list<Argument> arguments);

  Stream& stream_;
  DeviceView b_;  // transposed
  Shape shape_;
  bool is_shared_;
  Geometry native_;
  Scratch verdicts_;
  Scratch rows_;  // 16 bytes for each row of `b_`, and then of A
  Scratch workspace_;
  bool has_b_ = false;
};

}  // namespace hoist::gpu
