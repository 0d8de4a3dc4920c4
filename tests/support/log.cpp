#include "tests/support/log.hpp"

#include <cstdio>

#include "tests/support/files.hpp"
#include "tests/support/process.hpp"

namespace hoist::test {
namespace {

std::FILE* own_log = nullptr;

bool is_call(const std::string& line) { return line.starts_with("hoist: routine="); }

}  // namespace

std::string LoggedCall::operator[](const std::string& key) const {
  const std::size_t found = line.find(' ' + key + '=');
  if (found == std::string::npos) return {};
  const std::size_t start = found + key.size() + 2;
  return line.substr(start, line.find(' ', start) - start);
}

std::vector<LoggedCall> logged_calls(const std::string& output, const std::string& routine) {
  std::vector<LoggedCall> calls;
  for (const std::string& line : split_lines(output)) {
    const LoggedCall call{line};
    if (is_call(line) && (routine.empty() || call["routine"] == routine)) calls.push_back(call);
  }
  return calls;
}

Words warnings(const std::string& output) {
  Words lines = split_lines(output);
  std::erase_if(lines, [](const std::string& line) {
    return !line.starts_with("hoist: ") || is_call(line) || line.starts_with("hoist: device=");
  });
  return lines;
}

void expect_route(const LoggedCall& call, const std::string& routes) {
  CHECK(contains('|' + routes + '|', '|' + call["route"] + '|'), "expected route=%s: %s", routes.c_str(),
        call.line.c_str());
}

void expect_routes(const std::string& output, const std::string& routine, const std::string& routes) {
  const auto calls = logged_calls(output, routine);
  CHECK(!calls.empty(), "no call of %s was logged:\n%.4000s", routine.c_str(), output.c_str());
  for (const LoggedCall& call : calls) expect_route(call, routes);
}

void expect_on_device(const std::string& output, const Words& routines) {
  for (const std::string& routine : routines) {
    auto calls = logged_calls(output, routine);
    std::erase_if(calls, [](const LoggedCall& call) { return call["reason"] == "trivial"; });
    CHECK(!calls.empty(), "%s never ran on the device:\n%.4000s", routine.c_str(), output.c_str());
    for (const LoggedCall& call : calls) expect_route(call, "device");
  }
}

void capture_log() {
  const std::string path = scratch_folder() + "/log";
  own_log = std::fopen(path.c_str(), "w+e");
  setenv("HOIST_LOG", "calls", 1);
  setenv("HOIST_LOG_FILE", path.c_str(), 1);
}

LoggedCall last_call(const std::string& routine) {
  CHECK(own_log != nullptr, "capture_log() has not been called");
  std::string fresh;
  std::clearerr(own_log);
  for (int character = 0; (character = std::getc(own_log)) != EOF;) fresh += static_cast<char>(character);
  const auto calls = logged_calls(fresh);
  CHECK(!calls.empty() && calls.back()["routine"] == routine, "%s was not logged last:\n%.4000s", routine.c_str(),
        fresh.c_str());
  return calls.back();
}

}  // namespace hoist::test
