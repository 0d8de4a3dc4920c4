#include "gpu/runtime/moduli.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <span>

namespace hoist::gpu {
namespace {

__extension__ using Wide = unsigned __int128;

// The largest that are coprime and fit a byte. Either set leaves a row 58 bits, five more than a double has.
constexpr std::array<Index, 15> real_moduli{256, 255, 253, 251, 247, 241, 239, 233, 229, 227, 223, 217, 211, 199, 197};
// Each of these is odd, and has a square root of -1.
constexpr std::array<Index, 16> complex_moduli{241, 233, 229, 221, 205, 197, 193, 181,
                                               173, 157, 149, 137, 113, 109, 101, 97};
static_assert(real_moduli.size() == plane_count(Precision::d) &&
              2 * complex_moduli.size() == plane_count(Precision::z));

// Sums of their products with residues fit 32 bits.
constexpr int limb_bits = 17;
constexpr int limbs = 7;
// The fractions that tell which multiple of the product to take off are off by up to 0.03.
constexpr double usable_share = 0.46;

// The least residue that passes, or 0.
template <class Test>
Index find_residue(Index modulus, Test test) {
  for (Index x = 1; x < modulus; ++x) {
    if (test(x)) return x;
  }
  return 0;
}

Index root_of_minus_one(Index modulus) {
  return find_residue(modulus, [&](Index x) { return (x * x + 1) % modulus == 0; });
}

std::string digits_of(Wide number) {
  std::string text;
  for (int limb = 0; limb < limbs; ++limb, number >>= limb_bits)
    text += fmt::format("{},", static_cast<Index>(number % (1U << limb_bits)));
  return text;
}

// It is 1 / `divisor` modulo this one, and 0 modulo the others.
std::string weight_of(Index modulus, Wide product, Index divisor) {
  const Wide others = product / modulus;
  const Index factor = find_residue(modulus, [&](Index x) { return others % modulus * x * divisor % modulus == 1; });
  return fmt::format("{}{},", digits_of(others * factor), ((factor << limb_bits) + modulus / 2) / modulus);
}

}  // namespace

std::string moduli_options(Precision precision) {
  const auto moduli = is_complex(precision) ? std::span<const Index>(complex_moduli) : real_moduli;
  Wide product = 1;
  for (const Index modulus : moduli) product *= modulus;
  std::string table;
  std::string of_real_part;
  std::string of_imaginary_part;
  for (const Index m : moduli) {
    const auto power = [&](int exponent) { return (Index{1} << exponent) % m; };
    const Index root = is_complex(precision) ? root_of_minus_one(m) : 0;
    table +=
        fmt::format("{},{},{},{},{},{},", m, ((Index{1} << 38) + m - 1) / m, power(20), power(40), m - power(59), root);
    // The planes of x + iy add up to 2x, and differ by 2ry.
    of_real_part += weight_of(m, product, components(precision));
    if (is_complex(precision)) of_imaginary_part += weight_of(m, product, 2 * root);
  }
  return fmt::format(
      " -DPLANE_ROWS={} -DPLANE_COLS={} -DPLANE_DEPTH={} -DRUN={} -DMODULI={} -DLIMBS={} -DLIMB_BITS={} "
      "-DLONGEST_ROW={:e}f -DMODULUS_TABLE={} -DPRODUCT_OF_MODULI={} -DWEIGHTS={}{}",
      plane_rows, plane_cols, plane_depth, plane_run, moduli.size(), limbs, limb_bits,
      std::sqrt(usable_share * static_cast<double>(product)), table, digits_of(product), of_real_part,
      of_imaginary_part);
}

}  // namespace hoist::gpu
