// hoist-helper, which compiles, tests and measures where a crash or a hang does no harm. It is no child of the
// application, holds none of its own files, and carries on if the application ends.
#pragma once

#include <atomic>
#include <cmath>
#include <memory>

#include "dispatch/cache/records.hpp"

namespace hoist::dispatch {

// The memory that the two share. A pipe would not do: the application may close its descriptor and reuse the number.
struct HelperMailbox {
  static constexpr int descriptor = 3;  // in the helper

  // The helper counts up one of these several times a second: the second while it waits for another job's helper.
  std::atomic<Index> beats_at_work;
  std::atomic<Index> beats_in_queue;
  std::atomic<bool> answered;
  std::array<char, 8000> answer;  // a SelfTestResult
};

class HelperProcess {
 public:
  // `folder` is that of libhoist.so. Of our descriptors, the helper gets only `files`, which must lie above the
  // mailbox's.
  HelperProcess(const std::string& folder, const Request& request, std::vector<std::string> variables,
                std::vector<int> files = {});

  // It may go on working after its answer.
  bool has_ended() const;
  // Waits for the end, unless the helper has done no work of its own for `patience` seconds of waiting, as when it is
  // suspended or queues behind another job. With `joins_queue`, queueing counts as work. No wait exceeds `limit`.
  bool wait(double patience, bool joins_queue, double limit = INFINITY);
  // Once it has ended. The failure says why the request could not be done or stored; one of the device is in the store.
  SelfTestResult answer() const;

 private:
  std::string path_;
  std::shared_ptr<HelperMailbox> mailbox_;
  pid_t process_ = 0;
  int error_ = 0;
  Index beats_seen_ = 0;
  double idle_seconds_ = 0;
};

}  // namespace hoist::dispatch
