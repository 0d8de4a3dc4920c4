#include "trials/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <thread>
#include <vector>

#include "base/cores.hpp"

namespace hoist::trials {

void parallel_for(Index count, Index cost, const std::function<void(Index, Index)>& body) {
  constexpr Index entries_per_thread = 1 << 18;
  constexpr Index pieces_per_thread = 4;  // Triangles make pieces unequal.
  const cpu_set_t cores = allowed_cores();
  const Index threads = std::min({count * cost / entries_per_thread, count, Index{CPU_COUNT(&cores)}});
  if (threads <= 1) return body(0, count);

  const Index piece = 1 + count / (threads * pieces_per_thread);
  std::atomic<Index> next = 0;
  const auto work = [&] {
    for (Index begin = 0; (begin = next.fetch_add(piece)) < count;) body(begin, std::min(count, begin + piece));
  };
  std::vector<std::jthread> team;
  for (Index thread = 1; thread < threads; ++thread) team.emplace_back(work);
  work();
}

}  // namespace hoist::trials
