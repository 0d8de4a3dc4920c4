#pragma once

#include <string>

namespace hoist::cli {

// A bar on standard error, drawn only if that is a terminal. It is erased before anything is printed.
void show_progress(double fraction, const std::string& label);
void erase_progress();

// Writes to standard output at once, so that an interrupted run keeps what it has found.
void print_now(const std::string& text);

}  // namespace hoist::cli
