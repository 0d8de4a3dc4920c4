#include "dispatch/family.hpp"

#include <algorithm>

namespace hoist::dispatch {
namespace {

std::string_view take_word(std::string_view& list) {
  const std::string_view word = list.substr(0, list.find(' '));
  list.remove_prefix(std::min(word.size() + 1, list.size()));
  return word;
}

}  // namespace

Unit unit_of(std::string_view routine) {
  Unit unit{*std::ranges::find(all_precisions, routine.front(), letter_of)};
  for (; unit.family + 1 < families.size(); ++unit.family) {
    for (std::string_view list = families.at(unit.family).routines; !list.empty();) {
      if (take_word(list) == routine.substr(1)) return unit;
    }
  }
  return unit;
}

std::vector<std::string> routines_in(std::string_view list, Precision precision) {
  std::vector<std::string> names;
  while (!list.empty()) names.push_back(letter_of(precision) + std::string(take_word(list)));
  return names;
}

}  // namespace hoist::dispatch
