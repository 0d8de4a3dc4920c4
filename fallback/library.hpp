// The CPU libraries that calls are forwarded to, and typed calls into them.
#pragma once

#include <array>
#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>

#include "fallback/precision.hpp"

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
  std::array<Index, 2> value_{};
  const void* array_ = nullptr;
};

// Who calls: the plain names, or the prefixed ones of the OpenBLAS in SciPy's or NumPy's wheel.
enum class Naming : std::uint8_t { plain, scipy, scipy64 };
inline constexpr int naming_count = 3;

class Library {
 public:
  // The OpenBLAS with this SONAME, loaded if need be. `package` is named in the message if it is missing.
  static Library system(const char* soname, const char* package, bool wide);
  // The OpenBLAS that a wheel has already loaded.
  static Library bundled(Naming naming);
  static Library from_file(const std::string& file, Naming naming, bool wide);

  bool loaded() const { return handle_ != nullptr; }
  bool wide() const { return wide_; }
  Naming naming() const { return naming_; }
  // The application's own BLAS, whose integers are wider than Hoist's. It must get every call.
  bool foreign() const { return foreign_; }
  std::string file() const;
  // The version, and the processor that its kernels are for.
  std::string build() const;

  bool has(std::string_view name) const { return own_symbol(name) != nullptr; }
  // The address of an exported name. If there is none, says so and gives a function that does nothing.
  void* symbol(const char* name) const;

  // Where this library's own calls of `name` would pass through Hoist's trampoline, sends them straight to its target.
  // A small LAPACK call makes hundreds of them.
  void bypass_trampoline(const char* name, void* target) const;

  // Calls a Fortran routine, named without its precision: call(Precision::d, "gemm", {...}).
  void call(Precision precision, std::string_view routine, std::initializer_list<Argument> arguments) const;

  // The threads that this library computes with.
  int threads() const;
  void set_threads(int count) const;

 private:
  const char* prefix() const { return naming_ == Naming::plain ? "" : "scipy_"; }
  const char* suffix() const { return naming_ == Naming::scipy64 ? "64_" : ""; }
  std::string decorated(std::string_view name) const;
  void* own_symbol(std::string_view name) const;

  void* handle_ = nullptr;
  bool wide_ = false;
  bool foreign_ = false;
  Naming naming_ = Naming::plain;
};

}  // namespace hoist::fallback
