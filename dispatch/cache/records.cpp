#include "dispatch/cache/records.hpp"

#include <algorithm>
#include <ctime>

namespace hoist::dispatch {

bool Failure::is_due(const Request& request) const {
  constexpr std::array<Index, 6> pauses{0, 0, 60, 240, 960, 3600};
  const Index pause = pauses.at(std::clamp<Index>(attempts_like(request), 0, pauses.size() - 1));
  return kind != Kind::proven && std::abs(std::time(nullptr) - time) >= pause;
}

Failure Failure::following(const Failure& earlier, const Request& request) const {
  return {cause, kind, earlier.attempts_like(request) + 1, std::time(nullptr), request.machine, request.timeout};
}

}  // namespace hoist::dispatch
