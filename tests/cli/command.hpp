#pragma once

#include "tests/support/files.hpp"
#include "tests/support/process.hpp"

namespace hoist::test {

inline Words joined(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

inline Outcome hoist_command(Words arguments, const Words& environment = {}) {
  arguments.insert(arguments.begin(), tree_file("bin/hoist"));
  return run({arguments, environment});
}

inline void expect_text(const std::string& content, const Words& parts) {
  for (const std::string& part : parts)
    CHECK(contains(content, part), "no '%s' in:\n%s", part.c_str(), content.c_str());
}

inline Outcome expect_status(int status, Outcome outcome) {
  CHECK(outcome.status == status, "expected status %d: %s", status, outcome.describe().c_str());
  return outcome;
}

// Runs a bash script that stops at its first failing command. It sees the arguments as $1 and so on.
inline Outcome shell(const std::string& script, const Words& arguments = {}, const Words& environment = {}) {
  Words words{"bash", "-euo", "pipefail", "-c", script, "bash"};
  words.insert(words.end(), arguments.begin(), arguments.end());
  return run({words, environment, "", scratch_folder(), 1200});
}

// Checks a Python expression about the JSON document, which it sees as `data`.
inline void expect_json(const std::string& document, const std::string& expression) {
  const Outcome judged =
      run({{"python3", "-c", "import json, sys; data = json.load(sys.stdin); assert " + expression}, {}, document});
  CHECK(judged.status == 0, "%s\n%s\n%s", expression.c_str(), judged.err.c_str(), document.substr(0, 4000).c_str());
}

}  // namespace hoist::test
