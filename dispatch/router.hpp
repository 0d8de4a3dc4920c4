// Decides where a call runs, and runs jobs on the device.
#pragma once

#include "dispatch/call.hpp"
#include "gpu/runtime/device.hpp"

namespace hoist::dispatch {

// A call whose sizes multiply to less than this stays on the CPU, so its entry point need not ask.
double smallest_volume(bool level2);

// Whether the call goes to the device, which this starts if need be. Sets the call's reason.
bool admit(Call& call, const Cost& cost);

enum class Outcome : std::uint8_t {
  done,
  too_large,  // smaller pieces are worth trying
  refused     // the CPU has to do what the job left undone
};

inline Outcome refuse(Call& call, Reason reason) {
  call.reason = reason;
  call.device_open = false;
  return Outcome::refused;
}

// Runs a job for an admitted call, or for a piece of one. The job must own all that it uses apart from the caller's
// matrices, since one that hangs is left behind.
Outcome attempt(Call& call, const Cost& cost, const gpu::Job& job);

// The same for a problem that has a gpu::run_job. `progress` becomes what the job reported, which it must not rely
// on to stay.
template <class Problem, class Progress>
Outcome attempt(Call& call, const Cost& cost, const Problem& problem, Progress& progress,
                void (*run)(gpu::Session&, const Problem&, Progress*)) {
  std::shared_ptr<Progress> shared;
  gpu::Job job;
  try {
    shared = std::make_shared<Progress>();
    job = [=](gpu::Session& session) { run(session, problem, shared.get()); };
  } catch (const std::bad_alloc&) {
    return refuse(call, Reason::memory);
  }
  const Outcome outcome = attempt(call, cost, job);
  progress = std::move(*shared);  // a copy could fail for want of memory
  return outcome;
}

// hoist-helper tests and times the routines through their entry points, and so takes the router's place.
struct Diversion {
  std::function<void(const Cost&)> admit;
  std::function<void(const gpu::Job&)> run;
};
void divert(const Diversion* diversion);

// Notes that the CPU does a piece of the call, or all of it.
inline const fallback::Library& on_cpu(Call& call) {
  call.cpu_worked = true;
  if (call.reason == Reason::large) call.reason = Reason::memory;
  return call.cpu;
}

// Pieces are not cut below this size.
inline constexpr Index smallest_piece = 32;

}  // namespace hoist::dispatch
