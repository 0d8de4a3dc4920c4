#include "fallback/warning.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <string>

namespace hoist {

void warn(std::string_view text) {
  std::string line = "hoist: ";
  line += text;
  std::ranges::replace_if(
      line, [](unsigned char c) { return c < ' ' || c == 0x7f; }, ' ');
  write_text(STDERR_FILENO, line + '\n');
}

void write_text(int descriptor, std::string_view text) {
  const int callers_errno = errno;
  while (::write(descriptor, text.data(), text.size()) < 0 && errno == EINTR) {
  }
  errno = callers_errno;
}

}  // namespace hoist
