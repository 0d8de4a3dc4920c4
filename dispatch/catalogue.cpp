#include "dispatch/catalogue.hpp"

#include <algorithm>

namespace hoist::dispatch {
namespace {

constexpr std::array rows{
#define ROUTINE(family, level, name, complex_name)                      \
  Routine{FamilyId::family,                                             \
          Level::level,                                                 \
          {"s" #name, "d" #name, "c" #complex_name, "z" #complex_name}, \
          &name##_signature},
#define COMPLEX_ROUTINE(family, level, name) \
  Routine{FamilyId::family, Level::level, {nullptr, nullptr, "c" #name, "z" #name}, &name##_signature},
#include "dispatch/catalogue.def"
};

}  // namespace

std::span<const Routine> catalogue() { return rows; }

std::optional<TypedRoutine> find_routine(std::string_view name) {
  const auto* precision = std::ranges::find(all_precisions, name.front(), letter_of);
  if (precision == all_precisions.end()) return std::nullopt;
  for (const Routine& row : rows) {
    const TypedRoutine typed{&row, *precision};
    if (typed.name() != nullptr && typed.name() == name) return typed;
  }
  return std::nullopt;
}

std::vector<TypedFamily> typed_families() {
  std::vector<TypedFamily> all;
  for (const Precision precision : {Precision::d, Precision::z, Precision::s, Precision::c}) {
    for (const Family& family : families) all.push_back({precision, family.id});
  }
  return all;
}

std::vector<TypedRoutine> routines_of(TypedFamily family) {
  std::vector<TypedRoutine> found;
  for (const Routine& row : rows) {
    const TypedRoutine typed{&row, family.precision};
    if (row.family == family.id && typed.name() != nullptr) found.push_back(typed);
  }
  return found;
}

}  // namespace hoist::dispatch
