// Where things are, relative to the running test program.
#pragma once

#include <string>

namespace hoist::test {

std::string own_program();

// A path in the build tree, such as "lib/libhoist.so" or "bin/hoist".
std::string tree_file(const std::string& path);

// A helper program, library or data file in test-bin/.
std::string test_file(const std::string& name);

// A new, empty folder that is removed when the test program ends.
std::string scratch_folder();

std::string read_file(const std::string& path);

// Makes the missing parent folders too.
void write_file(const std::string& path, const std::string& content);

}  // namespace hoist::test
