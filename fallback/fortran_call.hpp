// Calling a BLAS or LAPACK function whose type is known only at run time.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <tuple>

#include "base/precision.hpp"

namespace hoist::fallback {

// An array of the caller's integers, which are 32 or 64 bits wide.
struct Integers {
  void* data = nullptr;
  bool wide = false;

  Index operator[](Index i) const {
    std::int64_t large = 0;
    std::int32_t small = 0;
    if (wide) return std::memcpy(&large, at(i), sizeof large), large;
    return std::memcpy(&small, at(i), sizeof small), small;
  }
  void set(Index i, Index value) const { std::memcpy(at(i), &value, wide ? 8 : 4); }  // little-endian
  Integers from(Index i) const { return {at(i), wide}; }

 private:
  void* at(Index i) const { return static_cast<std::byte*>(data) + i * (wide ? 8 : 4); }
};

// One argument of a Fortran routine, which takes everything by address.
class Argument {
 public:
  Argument(char flag) : value_{flag} {}
  Argument(Index integer) : value_{integer} {}  // little-endian, so it reads the same at either width
  Argument(int integer) : value_{integer} {}
  Argument(const void* array) : array_(array) {}
  Argument(Precision precision, Scalar value) { store_scalar(precision, value, value_.data()); }

  const void* address() const { return array_ != nullptr ? array_ : value_.data(); }

 private:
  alignas(16) std::array<Index, 2> value_{};  // as CUDA's complex numbers need
  const void* array_ = nullptr;
};

// Arguments as the calling convention has them: addresses and integers in order, and apart from those the real numbers
// that CBLAS passes by value.
struct RawArguments {
  // The words after the arguments serve as the hidden lengths of the flags. A function ignores those it does not take.
  RawArguments() { words.fill(1); }
  // The arguments must outlive this.
  explicit RawArguments(std::span<const Argument> arguments) : RawArguments() {
    std::size_t next = 0;
    for (const Argument& argument : arguments) words.at(next++) = reinterpret_cast<std::uintptr_t>(argument.address());
  }

  // Returns the register in which a real function leaves its value.
  double call(void* function) const {
    const auto with = [&](auto... word) {
      return reinterpret_cast<double (*)(double, double, decltype(word)...)>(function)(reals[0], reals[1], word...);
    };
    return std::apply(with, words);
  }

  std::array<std::uintptr_t, 28> words;  // laqr2 has 26 arguments, and hegvx 24 and three flags
  std::array<double, 2> reals{};         // a float is in the first half of one
};

}  // namespace hoist::fallback
