#pragma once

#include <string_view>

namespace hoist {

// Writes "hoist: <text>" to standard error as one line, whatever characters the text holds. A line of ordinary
// length takes no memory from the heap.
void warn(std::string_view text, std::string_view more = {});

// Writes with one system call, so that lines from several threads or processes do not mix.
void write_text(int descriptor, std::string_view text);

}  // namespace hoist
