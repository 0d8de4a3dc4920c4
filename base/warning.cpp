#include "base/warning.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace hoist {

void warn(std::string_view text, std::string_view more) {
  fmt::memory_buffer line;
  fmt::format_to(fmt::appender(line), "hoist: {}{}", text, more);
  std::ranges::replace_if(line, [](unsigned char c) { return c < ' ' || c == 0x7f; }, ' ');
  line.push_back('\n');
  write_text(STDERR_FILENO, {line.data(), line.size()});
}

void write_text(int descriptor, std::string_view text) {
  const int callers_errno = errno;
  while (::write(descriptor, text.data(), text.size()) < 0 && errno == EINTR) {
  }
  errno = callers_errno;
}

}  // namespace hoist
