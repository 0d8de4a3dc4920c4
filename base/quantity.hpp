// Numbers as users type them, in any letter case and whatever the application's locale. None is negative.
#pragma once

#include <optional>
#include <string_view>

#include "base/precision.hpp"

namespace hoist {

// The number at the beginning of a text, and what follows it.
struct Quantity {
  double value;
  std::string_view unit;
};
std::optional<Quantity> parse_quantity(std::string_view text);

// 4096, 1e4 or 4k, which is 4096.
std::optional<Index> parse_count(std::string_view text);
// 512M, 8GiB or 1.5 GB, in powers of 1024.
std::optional<Index> parse_bytes(std::string_view text);
// 10, 10s, 500ms, 2min or 1h.
std::optional<double> parse_seconds(std::string_view text);

}  // namespace hoist
