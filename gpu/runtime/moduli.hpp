// The moduli with which kernels/emulation.cl does double precision in bytes, and the sizes of its planes.
#pragma once

#include <string>

#include "base/precision.hpp"

namespace hoist::gpu {

// Matrices of residues for each operand.
constexpr Index plane_count(Precision precision) { return is_complex(precision) ? 32 : 15; }

// A tile of the product of two planes, and the unit of k.
inline constexpr Index plane_rows = 128;
inline constexpr Index plane_cols = 256;
inline constexpr Index plane_depth = 64;
// The bytes of k that lie together.
inline constexpr Index plane_run = 16;

// The compiler's options that define these sizes and the moduli's tables.
std::string moduli_options(Precision precision);

}  // namespace hoist::gpu
