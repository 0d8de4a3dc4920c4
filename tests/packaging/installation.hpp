// Hoist as users have it: installed outside the checkout, and driven by the commands of its manual.
#pragma once

#include "tests/cli/command.hpp"
#include "tests/support/log.hpp"

namespace hoist::test {

std::string source_file(const std::string& path);

// The prefix of an installation of the build tree, which has since been moved.
const std::string& installed_prefix();

// Puts a prefix on the search paths of the shell, compiler, loader and pkg-config, and forces the device.
Words using_prefix(const std::string& prefix);

// The fenced blocks in this language on a page of docs/, with sizes that suit PoCL.
Words manual_blocks(const std::string& page, const std::string& language = "sh");

}  // namespace hoist::test
