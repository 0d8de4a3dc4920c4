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

// The same for packages from conda-forge.
inline std::string conda_environment(const std::string& name, const Words& packages) {
  std::string folder = tree_file("test-conda/" + name);
  expect_success(shell(R"(
    test -e "$1/complete" && exit
    rm -rf "$1"
    micromamba create --yes --prefix "$1" --override-channels --channel conda-forge "${@:2}"
    touch "$1/complete")",
                       joined({folder}, packages)));
  return folder;
}
inline std::string conda_environment(const std::string& package) { return conda_environment(package, {package}); }

}  // namespace hoist::test
