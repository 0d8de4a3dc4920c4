#pragma once

#include "tests/cli/command.hpp"
#include "tests/support/log.hpp"

namespace hoist::test {

inline const Words numpy_routines{"dgemm", "dgesv", "dpotrf", "dgeqrf", "dorgqr", "dsyevd", "dgesdd"};

// Runs linear_algebra.py in an environment, which must reach the device and load no OpenBLAS from outside itself.
inline void expect_accelerated(const std::string& environment, const std::string& module, const Words& routines) {
  const Outcome outcome = expect_success(
      hoist_command({"run", environment + "/bin/python", test_file("linear_algebra.py"), module}, forced()));
  expect_on_device(outcome.err, routines);
  const std::string name = environment.substr(environment.rfind('/'));
  CHECK(contains(outcome.out, "openblas"), "no OpenBLAS is loaded");
  for (const std::string& file : split_lines(outcome.out))
    CHECK(contains(file, name + '/'), "%s is loaded", file.c_str());
}

}  // namespace hoist::test
