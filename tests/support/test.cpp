#include "tests/support/test.hpp"

#include <unistd.h>

#include <csetjmp>
#include <cstdarg>
#include <cstdio>
#include <cstring>

#include "tests/support/call.hpp"

extern "C" {
#include <cmocka.h>
}

namespace hoist::test {
namespace {

std::string current_context;
bool under_cmocka = false;

void run_case(void** state) {
  const auto& chosen = *static_cast<const Case*>(*state);
  seed_random(chosen.name);
  accept_routes("device");
  chosen.body(chosen.precision);
  current_context.clear();
}

// Runs after failures and crashes too, which are what leave a context behind.
int report_context(void** /*state*/) {
  if (!current_context.empty()) std::fprintf(stderr, "while running: %s\n", current_context.c_str());
  current_context.clear();
  return 0;
}

}  // namespace

std::string text(const char* format, ...) {
  va_list values;
  va_start(values, format);
  char* characters = nullptr;
  if (vasprintf(&characters, format, values) < 0) std::abort();
  va_end(values);
  std::string result = characters;
  std::free(characters);
  return result;
}

void set_context(const std::string& context) { current_context = context; }

void fail_at(const char* file, int line, const std::string& message) {
  std::fprintf(stderr, "%s:%d: %s\n", file, line, message.c_str());
  report_context(nullptr);
  if (under_cmocka) _fail(file, line);
  std::fflush(nullptr);
  _exit(1);
}

bool on_gpu() {
  const char* device = std::getenv("HOIST_DEVICE");
  return device != nullptr && strcasecmp(device, "cpu") != 0;
}

bool exhaustive() { return std::getenv("HOIST_TEST_FULL") != nullptr; }

std::vector<Case>& cases() {
  static std::vector<Case> all;
  return all;
}

std::vector<Child>& children() {
  static std::vector<Child> all;
  return all;
}

bool add_case(const char* name, void (*body)(Precision), const char* letters) noexcept {
  if (*letters == '\0') cases().push_back({name, body, {'d'}});
  for (; *letters != '\0'; ++letters) cases().push_back({text("%s_%c", name, *letters), body, {*letters}});
  return true;
}

const char* affordable_precisions() noexcept { return exhaustive() || on_gpu() ? "sdcz" : "dc"; }

bool add_child(const char* name, void (*body)(const Words&)) noexcept {
  children().push_back({name, body});
  return true;
}

int run_cases(const std::vector<Case>& selected) {
  std::vector<CMUnitTest> tests;
  tests.reserve(selected.size());
  for (const Case& each : selected) {
    tests.push_back({each.name.c_str(), run_case, nullptr, report_context, const_cast<Case*>(&each)});
  }
  under_cmocka = true;
  return _cmocka_run_group_tests("hoist", tests.data(), tests.size(), nullptr, nullptr);
}

}  // namespace hoist::test
