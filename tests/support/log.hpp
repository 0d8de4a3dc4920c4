// Reading HOIST_LOG=calls, which is how a test proves where a call ran.
#pragma once

#include <string>
#include <vector>

#include "tests/support/test.hpp"

namespace hoist::test {

struct LoggedCall {
  std::string line;

  // The value of a key such as "routine", "route" or "reason"; empty if the line lacks it.
  std::string operator[](const std::string& key) const;
};

// The call lines among a program's output, of one routine or of all.
std::vector<LoggedCall> logged_calls(const std::string& output, const std::string& routine = {});

// Hoist's other lines, except the one that names the device.
Words warnings(const std::string& output);

// `routes` lists what is accepted, as in "device" or "device|mixed".
void expect_route(const LoggedCall& call, const std::string& routes);

// Checks that a program's output logs the routine, and only with these routes.
void expect_routes(const std::string& output, const std::string& routine, const std::string& routes = "device");
// Each routine was called, and ran on the device unless it had nothing to compute, as in a workspace query.
void expect_on_device(const std::string& output, const Words& routines);

// Sends this process's log to a file for last_call(). It must precede the first call. main() does it for cases; a
// CHILD that wants it does it itself.
void capture_log();

// The line of the call that has just returned, which must be of this routine.
LoggedCall last_call(const std::string& routine);

}  // namespace hoist::test
