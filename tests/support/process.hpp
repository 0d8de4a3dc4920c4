// Running other programs and capturing what they print.
#pragma once

#include <string>

#include "tests/support/test.hpp"

namespace hoist::test {

struct Command {
  Words words;  // the program, looked up in PATH, and its arguments
  // "NAME=value" sets a variable and "NAME" removes it; the last entry for a name wins. Of Hoist's settings, only
  // HOIST_DEVICE, HOIST_KERNELS and HOIST_START_TIMEOUT are inherited.
  Words environment;
  std::string input;
  std::string folder;    // the working directory, if not ours
  int time_limit = 300;  // seconds, after which the program is killed
};

struct Outcome {
  int status;  // the exit status, or 128 plus the signal
  bool timed_out;
  std::string out;
  std::string err;

  std::string describe() const;
};

Outcome run(const Command& command);

// Runs a CHILD body of this test program.
Outcome run_child(const std::string& name, const Words& arguments = {}, const Words& environment = {});

// Returns its argument, after checking that the program ended with status 0.
Outcome expect_success(Outcome outcome);

// The settings that force every call onto the device and log it to standard error, followed by `more`.
Words forced(const Words& more = {});

Words split_lines(const std::string& content);
bool contains(const std::string& content, const std::string& part);

}  // namespace hoist::test
