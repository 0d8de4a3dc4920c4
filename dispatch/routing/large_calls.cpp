#include "dispatch/routing/large_calls.hpp"

#include <utility>

namespace hoist::dispatch {
namespace {

constinit std::atomic<int> count = 0;
constinit thread_local const Call* large_call = nullptr;
// While a core is spared, which only a thread does whose large call is the only one.
constinit std::atomic<int> threads_before = 0;
constinit thread_local const fallback::Library* sparing = nullptr;

bool is_nested(const Call& call) { return large_call != nullptr && large_call->mark.encloses(&call.mark); }

void forget_large_call() {
  if (const fallback::Library* cpu = std::exchange(sparing, nullptr)) {
    const int threads = threads_before.exchange(0);
    if (cpu->threads() == threads - 1) cpu->set_threads(threads);  // or the program has set them
  }
  large_call = nullptr;
  --count;
}

}  // namespace

void begin_large_call(Call& call) {
  if (call.is_counted || is_nested(call)) return;
  if (large_call != nullptr) forget_large_call();
  call.is_counted = true;
  call.mark.set();
  large_call = &call;
  ++count;
}

void end_large_call(Call& call) {
  call.mark.clear();
  if (large_call == &call) forget_large_call();
}

int count_large_calls() { return count; }

bool is_part_of_non_finite_call(const Call& call) {
  return is_nested(call) && large_call->reason == Reason::non_finite;
}

// Other libraries follow OpenMP's settings until their own is first used.
void spare_a_core(const Call& call, Index cores) {
  constexpr int least_threads = 8;
  const int threads = call.cpu->threads();
  if (!call.is_counted || count > 1 || threads < std::max<Index>(cores, least_threads) || !call.cpu->has_own_pool())
    return;
  threads_before = threads;
  sparing = call.cpu;
  call.cpu->set_threads(threads - 1);
}

int usual_threads(const fallback::Library& cpu) {
  const int threads = cpu.threads();
  return threads == threads_before - 1 ? threads + 1 : threads;
}

}  // namespace hoist::dispatch
