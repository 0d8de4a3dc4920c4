#include "cli/call_log.hpp"

namespace hoist::cli {

std::string log_field(const std::string& line, const std::string& key) {
  std::size_t start = line.find(' ' + key + '=');
  if (start == std::string::npos) return "";
  start += key.size() + 2;
  if (line[start] == '"') return line.substr(start + 1, line.rfind('"') - start - 1);
  return line.substr(start, line.find(' ', start) - start);
}

}  // namespace hoist::cli
