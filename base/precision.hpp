// The four BLAS number types. Kernels are compiled per type at run time, so the host treats the type as a value.
#pragma once

#include <array>
#include <complex>
#include <cstdint>
#include <cstring>

namespace hoist {

using Index = std::int64_t;

// Holds a number of any of the four types exactly.
using Scalar = std::complex<double>;

enum class Precision : std::uint8_t { s, d, c, z };

inline constexpr std::array all_precisions{Precision::s, Precision::d, Precision::c, Precision::z};

constexpr bool is_complex(Precision p) { return p == Precision::c || p == Precision::z; }
constexpr bool is_double(Precision p) { return p == Precision::d || p == Precision::z; }
constexpr Precision real_of(Precision p) { return is_double(p) ? Precision::d : Precision::s; }
constexpr Index components(Precision p) { return is_complex(p) ? 2 : 1; }
constexpr Index size_of(Precision p) { return components(p) * (is_double(p) ? 8 : 4); }
// Real operations in one multiplication and addition.
constexpr double flops_per_term(Precision p) { return is_complex(p) ? 8 : 2; }
constexpr char letter_of(Precision p) { return "sdcz"[static_cast<int>(p)]; }

inline Scalar load_scalar(Precision p, const void* from) {
  std::array<double, 2> wide{};
  std::array<float, 2> narrow{};
  std::memcpy(is_double(p) ? static_cast<void*>(wide.data()) : narrow.data(), from, size_of(p));
  return is_double(p) ? Scalar{wide[0], wide[1]} : Scalar{narrow[0], narrow[1]};
}

inline void store_scalar(Precision p, Scalar value, void* to) {
  if (is_double(p)) {
    std::memcpy(to, &value, size_of(p));
  } else {
    const std::complex<float> narrow{value};
    std::memcpy(to, &narrow, size_of(p));
  }
}

}  // namespace hoist
