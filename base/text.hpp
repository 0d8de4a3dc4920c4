#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/spelling.hpp"

namespace hoist {

// The pieces between separators, empty ones included. An empty text has none.
std::vector<std::string> split(std::string_view text, std::string_view separators);
std::string upper_case(std::string text);
// With a question mark for each control character and each byte that is not UTF-8, to be safe in a table or in XML.
std::string printable(std::string_view text);

}  // namespace hoist
