// Declaring and checking CMocka cases. main() comes from the support library:
//
//   test_NAME [--list] [--shard I/N] [--exact] [PATTERN...]   runs the cases whose names contain a pattern
//   test_NAME --device                                        names the device that they would use
//
// Before any case runs, it forces every call of this process onto the device and sends the log to a file (log.hpp).
#pragma once

#include <cstdlib>
#include <string>
#include <vector>

#include "tests/support/precision.hpp"

namespace hoist::test {

using Words = std::vector<std::string>;

[[gnu::format(printf, 1, 2)]] std::string text(const char* format, ...);

// Names what the case is doing. A failure or a crash prints the latest context.
void set_context(const std::string& context);

[[noreturn]] void fail_at(const char* file, int line, const std::string& message);

// Fails the case unless the condition holds. The printf-style message is only evaluated on failure.
#define CHECK(condition, ...) \
  ((condition) ? void() : ::hoist::test::fail_at(__FILE__, __LINE__, ::hoist::test::text(__VA_ARGS__)))

// Whether HOIST_DEVICE names anything but PoCL's `cpu`, so that large cases are affordable.
bool on_gpu();

// Whether HOIST_TEST_FULL is set, as `scripts/test --full` does, so that a case may be exhaustive.
bool exhaustive();

struct Case {
  std::string name;
  void (*body)(Precision);
  Precision precision;
};

struct Child {
  std::string name;
  void (*body)(const Words& arguments);
};

std::vector<Case>& cases();
std::vector<Child>& children();
bool add_case(const char* name, void (*body)(Precision), const char* letters) noexcept;
bool add_child(const char* name, void (*body)(const Words&)) noexcept;

const char* affordable_precisions() noexcept;

#define HOIST_CASES(name, letters)                                         \
  void name(::hoist::test::Precision);                                     \
  const bool name##_added = ::hoist::test::add_case(#name, name, letters); \
  void name([[maybe_unused]] ::hoist::test::Precision p)

// One case. Its body sees double precision as `p`.
#define TEST(name) HOIST_CASES(name, "")

// Four cases, name_s to name_z, whose body sees the precision as `p`.
#define TEST_EACH_PRECISION(name) HOIST_CASES(name, "sdcz")

// The same on a GPU and in the full suite. Otherwise only two of them, which between them are real, complex, single and
// double: PoCL would take too long to compile all four.
#define TEST_IN_PRECISIONS(name) HOIST_CASES(name, ::hoist::test::affordable_precisions())

// A body that run_child() (process.hpp) runs in a fresh process with other settings. It sees `arguments`, and a failed
// CHECK in it prints the message and exits with status 1.
#define CHILD(name)                                                \
  void name(const ::hoist::test::Words&);                          \
  const bool name##_added = ::hoist::test::add_child(#name, name); \
  void name([[maybe_unused]] const ::hoist::test::Words& arguments)

// For main(): runs the cases under CMocka and returns how many failed.
int run_cases(const std::vector<Case>& selected);

}  // namespace hoist::test
