#pragma once

#include <string>
#include <string_view>

namespace hoist {

// Sixteen characters that stand for a text, the same in every build.
std::string digest(std::string_view text);

}  // namespace hoist
