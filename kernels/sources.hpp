#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace hoist::kernels {

// The files that no other includes, without ".cl".
std::vector<std::string_view> program_names();

// The text of kernels/<name>.cl with each file that it includes written out once.
std::string program_source(std::string_view name);

}  // namespace hoist::kernels
