// Running the jobs of a call on the device, and learning how far each got.
#pragma once

#include <memory>
#include <utility>

#include "dispatch/call.hpp"
#include "gpu/jobs/backup.hpp"

namespace hoist::dispatch {

// Pieces are not cut below this size.
inline constexpr Index smallest_piece = 32;

// Whether the call goes to the device, which this starts if need be. Sets the call's reason.
inline bool admit(Call& call, const Cost& cost) {
  call.cost = cost;
  call.reason = call.executor.admit(call);
  return call.reason == Reason::none;
}

// The same for a call whose output must have columns short enough to be downloaded whole.
inline bool admit(Call& call, const Cost& cost, const HostView& tallest) {
  if (!admit(call, cost)) return false;
  if (tallest.col_block({0, 1}).bytes() > gpu::largest_piece_bytes) call.reason = Reason::memory;
  return call.reason == Reason::none;
}

// Notes that the CPU does a piece of the call, or all of it.
inline const fallback::Library& on_cpu(Call& call) {
  call.cpu_worked = true;
  if (call.reason == Reason::none) call.reason = Reason::memory;
  return *call.cpu;
}

template <class Problem>
struct Attempt {
  using Progress = Problem::Progress;

  Outcome outcome = Outcome::refused;
  Progress progress{};

  bool done() const { return outcome == Outcome::done; }
  // Whether halves of a problem with this many columns are worth trying.
  bool should_halve(Index columns) const { return outcome == Outcome::too_large && columns > smallest_piece; }
  bool has_written() const {
    if constexpr (std::is_same_v<Progress, Index>) {
      return progress > 0;
    } else {
      return progress.has_written();
    }
  }
};

// Runs a problem's run_job, unless an earlier job of the call was refused.
template <class Problem>
Attempt<Problem> try_job(Call& call, const Cost& cost, const Problem& problem) {
  if (call.device_refused) return {};
  std::shared_ptr<typename Problem::Progress> progress;  // a job that hangs keeps it
  std::function<void(gpu::Session&)> job;
  try {
    progress = std::make_shared<typename Problem::Progress>();
    // What LAPACK makes of Inf and NaN depends on each library's order of work and its shortcuts. So does complex
    // arithmetic, but Level 3 watches its factors as it packs them, which costs less.
    const Level level = call.routine->level;
    const bool scans_uploads = level == Level::lapack || (level == Level::level2 && is_complex(call.precision));
    job = [=, precision = call.precision](gpu::Session& session) {
      if (scans_uploads || !session.main.device().supports(precision)) session.refuse_non_finite();
      run_job(session, problem, progress.get());
    };
  } catch (const std::bad_alloc&) {
    return {call.refuse(Reason::memory)};
  }
  return {call.executor.run(call, cost, job), std::move(*progress)};  // a copy could fail for want of memory
}

// Unwinds to Signature::offer, so that the CPU library gets the call just as the program made it.
struct NothingWritten : std::exception {};

// For a call that the CPU can finish from what has been written.
template <class Problem>
Attempt<Problem> attempt(Call& call, const Cost& cost, const Problem& problem) {
  const bool is_first = !std::exchange(call.device_tried, true);
  Attempt<Problem> tried = try_job(call, cost, problem);
  if (tried.done() || tried.has_written()) call.device_worked = true;
  if (is_first && !call.device_worked && tried.outcome == Outcome::refused) throw NothingWritten();
  return tried;
}

// For an admitted call that the device does whole or not at all. If not, its input is put back.
template <class Problem>
std::optional<typename Problem::Progress> run_whole(Call& call, const Problem& problem) {
  Attempt<Problem> tried = try_job(call, call.cost, problem);
  call.device_worked |= tried.done();
  if (tried.done()) return std::move(tried.progress);
  if constexpr (std::is_base_of_v<gpu::Overwrite, typename Problem::Progress>) {
    if (tried.has_written()) tried.progress.backup.restore();
  }
  on_cpu(call);
  return std::nullopt;
}

}  // namespace hoist::dispatch
