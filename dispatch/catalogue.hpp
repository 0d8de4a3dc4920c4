// The rows of catalogue.def, as values.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/precision.hpp"

namespace hoist::dispatch {

struct Signature;

// A row whose signature is missing fails to link.
#define ROUTINE(family, level, name, complex_name) extern const Signature name##_signature;
#define COMPLEX_ROUTINE(family, level, name) ROUTINE(family, level, name, name)
#include "dispatch/catalogue.def"

enum class FamilyId : std::uint8_t {
#define FAMILY(name, borrowed) name,
#include "dispatch/catalogue.def"
};

struct Family {
  FamilyId id;
  std::string_view name;
  std::string_view borrowed;  // a routine of another family, without its precision
};

inline constexpr std::array families{
#define FAMILY(name, borrowed) Family{FamilyId::name, #name, #borrowed},
#include "dispatch/catalogue.def"
};

// A family in one precision, which is what is compiled, tested and timed at a time.
struct TypedFamily {
  Precision precision = Precision::d;
  FamilyId id = FamilyId::product;

  const Family& family() const { return families.at(std::to_underlying(id)); }
  // The products, whose GEMM all the other families use.
  TypedFamily base() const { return {precision, FamilyId::product}; }
  std::string name() const { return letter_of(precision) + ('-' + std::string(family().name)); }
  auto operator<=>(const TypedFamily&) const = default;
};

// Routines of the first two have CBLAS names as well.
enum class Level : std::uint8_t { level2, level3, lapack };

struct Routine {
  FamilyId family;
  Level level;
  std::array<const char*, all_precisions.size()> names;  // such as "dgemm", or null in a precision that it lacks
  const Signature* signature;
};

std::span<const Routine> catalogue();

struct TypedRoutine {
  const Routine* routine;
  Precision precision;

  const char* name() const { return routine->names.at(std::to_underlying(precision)); }
  TypedFamily family() const { return {precision, routine->family}; }
};

// For a name such as "dgemm". Nothing if it has no device form.
std::optional<TypedRoutine> find_routine(std::string_view name);

// Precision by precision, with the one that programs use most first.
std::vector<TypedFamily> typed_families();

std::vector<TypedRoutine> routines_of(TypedFamily family);

}  // namespace hoist::dispatch
