#include "trials/selection.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <climits>

#include "base/quantity.hpp"
#include "base/text.hpp"
#include "base/usage_error.hpp"

namespace hoist::trials {
namespace {

std::string_view group_of(std::string_view family, std::string_view level) {
  return level == "lapack" ? family : level;
}

std::string_view base_name(const Case& call) {
  return is_complex(call.precision) ? call.routine->complex_name : call.routine->real_name;
}

bool is_in_group(const Case& call, const std::string& group) {
  const Routine& routine = *call.routine;
  return group == "all" || group == routine.family || group == routine.real_name || group == base_name(call) ||
         group == (routine.family.starts_with("level") ? "blas" : "lapack");
}

// The values that the flag at `position` takes, given all the typed flags.
std::string flag_values(const Case& call, std::string letters, const std::string& typed, std::size_t position) {
  char wanted = position < typed.size() ? typed[position] : letters.front();
  if (!is_complex(call.precision)) {
    if (letters.contains('T')) std::erase(letters, 'C');
    std::ranges::replace(letters, 'C', 'T');
    if (wanted == 'C') wanted = 'T';
  }
  if (typed == "ALL" || typed == "*" || wanted == '?') return letters;
  return !letters.contains(wanted) ? "" : std::string(1, wanted);
}

std::vector<Case> with_flags(const Case& call, const std::string& typed) {
  const std::vector<std::string> choices = split(call.routine->flags, " ");
  if (typed.size() > choices.size() && typed != "ALL" && typed != "*") return {};
  std::vector<Case> cases{call};
  for (std::size_t position = 0; position < choices.size(); ++position) {
    std::vector<Case> longer;
    for (Case partial : cases) {
      for (const char letter : flag_values(call, choices[position], typed, position)) {
        partial.flags.at(position) = letter;
        longer.push_back(partial);
      }
    }
    cases = longer;
  }
  std::erase_if(cases, [](Case each) { return each.routine->fit != nullptr && !each.routine->fit(each); });
  return cases;
}

Index Case::* size_member(char letter) { return letter == 'm' ? &Case::m : letter == 'n' ? &Case::n : &Case::k; }

}  // namespace

std::span<const Routine> all_routines() {
  static const std::array routines{
#define CPU_DRIVER(family, name, complex_name) Routine{name##_trial, #family, #name, #complex_name},
#define ROUTINE(family, level, name, complex_name) \
  Routine{name##_trial, group_of(#family, #level), #name, #complex_name},
#define COMPLEX_ROUTINE(family, level, name) Routine{name##_trial, group_of(#family, #level), "", #name},
#include "dispatch/catalogue.def"
  };
  return routines;
}

std::string Case::name() const { return letter_of(precision) + std::string(base_name(*this)); }

std::string Case::label() const { return flags[0] == 0 ? name() : name() + ':' + flags.data(); }

std::vector<Index> Case::sizes() const {
  std::vector<Index> values;
  for (const char letter : routine->sizes) values.push_back(this->*size_member(letter));
  return values;
}

std::string Case::shape() const {
  const std::vector<Index> values = sizes();
  if (std::ranges::min(values) == std::ranges::max(values)) return std::to_string(values[0]);
  return fmt::format("{}", fmt::join(values, "x"));
}

std::vector<Case> select_routines(const std::string& text, const std::string& precisions) {
  const std::size_t colon = std::min(text.find(':'), text.size());
  std::string name = lower_case(trimmed(text.substr(0, colon)));
  if (name.ends_with('_')) name.pop_back();
  const std::string flags = upper_case(std::string(trimmed(text.substr(std::min(colon + 1, text.size())))));

  std::vector<Case> named;
  for (const Routine& routine : all_routines()) {
    for (const Precision precision : all_precisions) {
      const Case call{&routine, precision};
      const bool in_group = is_in_group(call, name) && precisions.contains(letter_of(precision));
      if (!base_name(call).empty() && (in_group || name == call.name())) named.push_back(call);
    }
  }
  if (named.empty()) {
    throw UsageError(fmt::format("'{}' names no routine or family{}; `hoist bench --list` shows them", name,
                                 precisions.size() < 4 ? " in the precisions " + precisions : ""));
  }
  std::vector<Case> cases;
  for (const Case& call : named) {
    const std::vector<Case> flagged = with_flags(call, flags);
    if (flagged.empty()) {
      const std::string_view accepted = call.routine->flags;
      throw UsageError(fmt::format("{} cannot take the flags '{}': it has {}{}", call.name(), flags,
                                   accepted.empty() ? "none" : "one letter from each of ", accepted));
    }
    cases.insert(cases.end(), flagged.begin(), flagged.end());
  }
  return cases;
}

std::vector<Index> parse_shape(const std::string& text) {
  const UsageError malformed(
      fmt::format("the size '{}' is not N, MxN or MxNxK with numbers from 1 to {}", text, INT_MAX));
  std::vector<Index> shape;
  for (const std::string& field : split(text, "xX*")) {
    const auto size = parse_count(field);
    if (!size || *size < 1 || *size > INT_MAX) throw UsageError(malformed);
    shape.push_back(*size);
  }
  if (shape.empty() || shape.size() > 3) throw UsageError(malformed);
  return shape;
}

Case with_shape(Case call, const std::vector<Index>& shape) {
  const std::string_view sizes = call.routine->sizes;
  call.m = shape.front();
  call.n = shape[shape.size() / 2];
  call.k = shape.back();
  if (shape.size() == 2 && sizes.size() > 1) {
    if (sizes.back() == 'r') call.k = 1;
    call.*size_member(sizes[0]) = shape[0];
    call.*size_member(sizes[1]) = shape[1];
  }
  if (call.routine->fit != nullptr) call.routine->fit(call);
  return call;
}

std::string describe_names(const Routine& routine) {
  if (routine.real_name.empty() || routine.real_name == routine.complex_name) return std::string(routine.complex_name);
  return fmt::format("{}/{}", routine.real_name, routine.complex_name);
}

std::string describe_routines() {
  constexpr auto layout = "{:<12}{:<15}{:<16}{}\n";
  std::string table = fmt::format(layout, "family", "routine", "flags", "sizes");
  for (const Routine& routine : all_routines()) {
    std::string sizes = fmt::format("{}", fmt::join(routine.sizes, " "));
    if (sizes.back() == 'r') sizes.replace(sizes.size() - 1, 1, "nrhs");
    table += fmt::format(layout, routine.family, describe_names(routine), routine.flags, sizes);
  }
  return table;
}

}  // namespace hoist::trials
