// Reads what the library writes with HOIST_LOG=calls.
#pragma once

#include <string>

namespace hoist::cli {

// The value of `key` in a line of key=value fields, without its quotes. Empty if there is none.
std::string log_field(const std::string& line, const std::string& key);

}  // namespace hoist::cli
