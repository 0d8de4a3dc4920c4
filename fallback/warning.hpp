#pragma once

#include <string_view>

namespace hoist {

// Writes "hoist: <text>" to standard error as one line, whatever characters the text holds.
void warn(std::string_view text);

// Writes with one system call, so that lines from several threads or processes do not mix.
void write_text(int descriptor, std::string_view text);

}  // namespace hoist
