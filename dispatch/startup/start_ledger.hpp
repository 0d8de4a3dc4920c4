// Decides when the device is worth starting. Starting takes longer than most single calls gain, so the first calls that
// the device would win run on the CPU while their gains are added up. The sums are of estimates and use no clock, so
// with the same measurements every run takes the same routes.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>

namespace hoist::dispatch {

// Any thread may call.
class StartLedger {
 public:
  enum class Verdict : std::uint8_t { too_early, begin_in_background, worth_a_wait };

  // For a call that the device would win by `gain` seconds.
  Verdict enter(double gain, double cpu_seconds, double start_seconds) {
    // Even in the background, a start costs the program about this share of its time.
    constexpr double visible_share = 0.6;
    // Programs do other work between large calls, and the start goes on meanwhile. One that does not will wait.
    constexpr double time_per_call_time = 3;
    const std::lock_guard lock(mutex_);
    if (forgone_ >= visible_share * start_seconds || forgone_ + gain >= start_seconds) has_begun_ = true;
    if (has_begun_ && head_start_ + gain >= start_seconds) return Verdict::worth_a_wait;
    forgone_ += gain;
    if (has_begun_) head_start_ += time_per_call_time * cpu_seconds;
    return has_begun_ ? Verdict::begin_in_background : Verdict::too_early;
  }

  // For calls that ran on the CPU while their family was examined.
  void add_forgone(double gain) {
    const std::lock_guard lock(mutex_);
    forgone_ += gain;
  }

  bool has_begun() const { return has_begun_; }

 private:
  std::mutex mutex_;
  double forgone_ = 0;
  std::atomic<bool> has_begun_ = false;
  double head_start_ = 0;  // the likely time for which the start has been going on
};

}  // namespace hoist::dispatch
