// What the dynamic loader has mapped into this process.
#pragma once

#include <string>
#include <vector>

namespace hoist {

// In the order in which they were loaded.
std::vector<std::string> loaded_files();

// The file that holds an address, as loaded_files() names it. Empty if there is none.
std::string file_of(const void* address);

// The folder of the file that holds Hoist's code, with links resolved.
std::string own_folder();

}  // namespace hoist
