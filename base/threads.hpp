// The threads of this process.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <optional>
#include <vector>

namespace hoist {

// Names the calling thread as Hoist's. Those that it starts inherit the name.
void name_own_thread();

std::size_t count_threads();
// Those that lack that name.
std::vector<pid_t> list_programs_threads();

// How many of these are on a core at this moment. Nothing if one has ended.
std::optional<int> count_running(const std::vector<pid_t>& threads);

}  // namespace hoist
