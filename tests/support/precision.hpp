// BLAS's four precisions as run-time values, so that one compiled test body serves them all.
#pragma once

#include <array>
#include <complex>
#include <cstddef>

namespace hoist::test {

// Holds an element of any precision exactly.
using Value = std::complex<double>;

struct Precision {
  char letter;  // s, d, c or z

  bool is_complex() const { return letter == 'c' || letter == 'z'; }
  bool is_single() const { return letter == 's' || letter == 'c'; }
  Precision real() const { return {is_single() ? 's' : 'd'}; }
  std::size_t bytes() const { return std::size_t{is_single() ? 4U : 8U} * (is_complex() ? 2 : 1); }
  double epsilon() const { return is_single() ? 0x1p-24 : 0x1p-53; }  // the unit roundoff
  double smallest_normal() const { return is_single() ? 0x1p-126 : 0x1p-1022; }
  char adjoint_flag() const { return is_complex() ? 'C' : 'T'; }

  // Addresses need no alignment. A real precision drops the imaginary part.
  Value load(const void* address) const;
  void store(void* address, Value value) const;
  Value round(Value value) const;
};

inline constexpr std::array<Precision, 4> precisions{{{'s'}, {'d'}, {'c'}, {'z'}}};

}  // namespace hoist::test
