#include "cli/system/progress.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>

namespace hoist::cli {

void show_progress(double fraction, const std::string& label) {
  if (isatty(STDERR_FILENO) == 0) return;
  constexpr int width = 24;
  fraction = std::clamp(fraction, 0.0, 1.0);
  std::string bar(static_cast<std::size_t>(fraction * width), '#');
  bar.resize(width, '.');
  // The cursor goes back to the margin, where a library's warning overwrites the bar.
  std::fprintf(stderr, "\r\033[K[%s] %3.0f%% %.46s\r", bar.c_str(), 100 * fraction, label.c_str());
}

void erase_progress() {
  if (isatty(STDERR_FILENO) != 0) std::fputs("\r\033[K", stderr);
}

void print_now(const std::string& text) {
  erase_progress();
  if (std::fputs(text.c_str(), stdout) < 0 || std::fflush(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write the output");
  }
}

}  // namespace hoist::cli
