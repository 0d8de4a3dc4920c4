#include "base/quantity.hpp"

#include <charconv>
#include <cmath>

#include "base/spelling.hpp"

namespace hoist {
namespace {

constexpr double largest = 1e18;

struct Unit {
  std::string_view name;
  double factor;
};

std::optional<double> in_units(std::string_view text, std::initializer_list<Unit> units) {
  const auto quantity = parse_quantity(text);
  if (!quantity) return std::nullopt;
  if (quantity->unit.empty()) return quantity->value;
  const auto* unit = std::ranges::find(units, lower_case(quantity->unit), &Unit::name);
  if (unit == units.end()) return std::nullopt;
  return std::min(quantity->value * unit->factor, largest);
}

}  // namespace

std::optional<Quantity> parse_quantity(std::string_view text) {
  text = trimmed(text);
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || !(value >= 0 && value <= largest)) return std::nullopt;
  return Quantity{value, trimmed({end, text.end()})};
}

std::optional<Index> parse_count(std::string_view text) {
  const auto count = in_units(text, {{"k", 0x1p10}});
  return count && *count == std::floor(*count) ? std::optional(static_cast<Index>(*count)) : std::nullopt;
}

std::optional<Index> parse_bytes(std::string_view text) {
  std::string size = lower_case(trimmed(text));
  if (size.ends_with('b')) size.pop_back();
  const auto bytes = in_units(size, {{"k", 0x1p10},
                                     {"ki", 0x1p10},
                                     {"m", 0x1p20},
                                     {"mi", 0x1p20},
                                     {"g", 0x1p30},
                                     {"gi", 0x1p30},
                                     {"t", 0x1p40},
                                     {"ti", 0x1p40}});
  return bytes ? std::optional(static_cast<Index>(*bytes)) : std::nullopt;
}

std::optional<double> parse_seconds(std::string_view text) {
  return in_units(
      text, {{"ms", 1e-3}, {"s", 1}, {"sec", 1}, {"seconds", 1}, {"m", 60}, {"min", 60}, {"minutes", 60}, {"h", 3600}});
}

}  // namespace hoist
