#pragma once

#include "tests/cli/command.hpp"

namespace hoist::test {

// The folder of a Python environment with these wheels from PyPI. It is made once, and kept in the build tree.
inline std::string virtual_environment(const std::string& name, const Words& requirements) {
  std::string folder = tree_file(name);
  expect_success(shell(R"(
    test -e "$1/complete" && exit
    /usr/bin/python3 -m venv "$1"
    "$1/bin/pip" install --only-binary :all: --no-compile "${@:2}"
    touch "$1/complete")",
                       joined({folder}, requirements)));
  return folder;
}

}  // namespace hoist::test
