#pragma once

#include <string>
#include <vector>

#include "cli/bench/contender.hpp"

namespace hoist::cli {

// An SVG document with a panel for each routine: speed by size, a bar for each library. Wrong results get no bar.
// The rows come case by case, each case with the same libraries in the same order.
std::string draw_chart(const std::vector<Row>& rows, const std::string& device);

}  // namespace hoist::cli
