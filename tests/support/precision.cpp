#include "tests/support/precision.hpp"

#include <cstring>

namespace hoist::test {
namespace {

template <typename Real>
Value load_as(const void* address, bool is_complex) {
  Real parts[2] = {};
  std::memcpy(&parts[0], address, sizeof(Real));
  if (is_complex) std::memcpy(parts, address, sizeof parts);
  return {parts[0], parts[1]};
}

template <typename Real>
void store_as(void* address, Value value, bool is_complex) {
  const Real parts[2] = {static_cast<Real>(value.real()), static_cast<Real>(value.imag())};
  std::memcpy(address, parts, is_complex ? sizeof parts : sizeof(Real));
}

}  // namespace

Value Precision::load(const void* address) const {
  return is_single() ? load_as<float>(address, is_complex()) : load_as<double>(address, is_complex());
}

void Precision::store(void* address, Value value) const {
  is_single() ? store_as<float>(address, value, is_complex()) : store_as<double>(address, value, is_complex());
}

Value Precision::round(Value value) const {
  Value stored;
  store(&stored, value);
  return load(&stored);
}

}  // namespace hoist::test
