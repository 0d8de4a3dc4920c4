// Running the parts of a problem on several devices at once.
#pragma once

#include <future>

#include "dispatch/routines/attempt.hpp"
#include "dispatch/routines/level3.hpp"
#include "gpu/runtime/device_thread.hpp"

namespace hoist::dispatch {

// The problems for one device. It does them in order, and stops at the first that it does not finish.
template <class Problem>
struct DevicePart {
  Call call;
  std::vector<Problem> problems;
  std::vector<Attempt<Problem>> attempts{problems.size()};
  std::size_t tried = 0;

  void run() {
    for (; tried < problems.size() && (tried == 0 || attempts[tried - 1].done()); ++tried)
      attempts[tried] = try_job(call, cost_of(problems[tried]), problems[tried]);
  }
};

// Only devices work here, so that the CPU library is called by no thread but the caller's.
template <class Problem>
void run_side_by_side(Call& call, std::span<DevicePart<Problem>> parts) {
  std::array<std::future<void>, gpu::most_devices> others;
  for (std::size_t i = 1; i < parts.size(); ++i) {
    try {
      auto task = std::make_shared<std::packaged_task<void()>>([&part = parts[i]] { part.run(); });
      std::future<void> done = task->get_future();
      gpu::in_background([task] { (*task)(); });
      others.at(i) = std::move(done);
    } catch (const std::exception&) {
      // Without a thread, the part is left untried.
    }
  }
  parts.front().run();
  for (const std::future<void>& other : others) {
    if (other.valid()) other.wait();
  }
  for (const DevicePart<Problem>& part : parts) {
    call.used |= part.call.used;
    call.memory_limit = std::min(call.memory_limit, part.call.memory_limit);
    call.device_worked |= std::ranges::any_of(part.attempts, &Attempt<Problem>::has_written);
    if (!part.call.device_refused) continue;
    call.reason = part.call.reason;
    call.ready &= ~part.call.ready;
    // Another device can stand in for one that has failed, but would decline the same input.
    call.device_refused |= call.reason != Reason::failed || call.ready.none();
  }
  if (!std::exchange(call.device_tried, true) && !call.device_worked && call.device_refused) throw NothingWritten();
}

}  // namespace hoist::dispatch
