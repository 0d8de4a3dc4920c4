// A host that refuses memory costs at most the device.
#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <climits>
#include <cstdio>
#include <thread>

#include "tests/checks/routines.hpp"
#include "tests/faults/interposer.hpp"
#include "tests/safety/rig.hpp"
#include "tests/support/call.hpp"

namespace {

std::atomic<void*> hoists_base = nullptr;
std::atomic<long> allocations_left = -1;
std::atomic<bool> failure_lasts = false;
std::atomic<int> calls_until_famine = INT_MAX;

}  // namespace

extern "C" void* __libc_malloc(std::size_t bytes);

// Fails one of the allocations that the library makes, all from that one on, or all after so many OpenCL calls.
extern "C" __attribute__((visibility("default"))) void* malloc(std::size_t size) noexcept {
  dl_find_object caller{};
  const bool counts = hoists_base != nullptr && _dl_find_object(__builtin_return_address(0), &caller) == 0 &&
                      caller.dlfo_map_start == hoists_base;
  if (!counts) return __libc_malloc(size);
  const long left = allocations_left--;
  const bool fails =
      (failure_lasts ? left <= 0 : left == 0) || hoist::test::opencl::calls_counted() >= calls_until_famine;
  return fails ? nullptr : __libc_malloc(size);
}

namespace hoist::test {
namespace {

void watch_allocations() {
  Dl_info library{};
  dladdr(dlsym(hoist_library(), "dgemm_"), &library);
  hoists_base = library.dli_fbase;
}

// Prints whether the call got as far as the allocation that fails.
CHILD(runs_out_of_memory) {
  call_and_check(arguments[0]);
  CHECK(opencl::usage().downloaded_bytes > 0, "the device did not run");
  allocations_left = std::stol(arguments[1]);
  watch_allocations();
  call_and_check(arguments[0]);
  hoists_base = nullptr;
  std::printf("%s", allocations_left < 0 ? "struck" : "");
  call_and_check(arguments[0]);
}

TEST(a_failed_allocation_on_the_host_loses_nothing) {
  for (const char* call : {"dgemm:9", "dpotrf:9", "dgesv:9"}) {
    int position = 0;
    for (;; position += position < (exhaustive() ? 30 : 6) ? 1 : random_int(1, position)) {
      set_context(text("%s, allocation %d", call, position));
      const Outcome outcome = expect_success(run_child("runs_out_of_memory", {call, text("%d", position)}, forced()));
      const Words lines = warnings(outcome.err);
      CHECK(lines.empty() || (lines.size() == 1 && contains(lines[0], "out of memory")), "%s",
            outcome.describe().c_str());
      if (outcome.out.empty()) break;
    }
    CHECK(position > 6, "the library's allocations were not seen");
  }
}

CHILD(starts_without_memory) {
  openblas_library();
  call_and_check("dgemm:1");
  allocations_left = std::stol(arguments[0]);
  failure_lasts = arguments[1] == "lasting";
  watch_allocations();
  call_and_check("dgemm:640");
  hoists_base = nullptr;
  std::printf("%s", allocations_left < 0 ? "struck" : "");
  call_and_check("dgemm:640");
}

void fail_during_the_start(const char* kind) {
  const Rig rig(Rig::warm);
  rig.pretend("dgemm", 1000, 0.5);
  int position = 0;
  for (;; position += random_int(1, exhaustive() ? 15 : 60)) {
    set_context(text("allocation %d", position));
    const Outcome outcome =
        expect_success(run_child("starts_without_memory", {text("%d", position), kind}, rig.environment({})));
    if (!outcome.out.empty()) continue;
    expect_reasons(outcome, "small large large");
    break;
  }
  CHECK(position > 100, "the library's allocations were not seen");
}

TEST(a_failed_allocation_during_the_start_loses_nothing) { fail_during_the_start("single"); }

TEST(running_out_of_memory_for_good_during_the_start_loses_nothing) { fail_during_the_start("lasting"); }

CHILD(starves_while_a_kernel_hangs) {
  call_and_check("dgesv:9");
  setenv("SABOTAGE", "endless-kernels", 1);
  const std::jthread famine([] {
    sleep(1);
    failure_lasts = true;
    watch_allocations();
  });
  call_and_check("dgesv:30");
}

TEST(a_kernel_that_hangs_while_the_host_has_no_memory_is_left_behind) {
  const Rig rig(Rig::warm);
  rig.force({"dgesv:9"});
  const Words settings = rig.environment({"HOIST_THRESHOLD=0", "HOIST_START_TIMEOUT=4"});
  expect_reasons(expect_success(run_child("starves_while_a_kernel_hangs", {}, settings)), "large", "out of memory");
}

CHILD(starves_during_the_download) {
  const auto number = [&](int i) { return std::stoi(arguments[i]); };
  const auto solve = [&](const opencl::Fault& fault) {
    seed_random(arguments[0]);
    opencl::inject(fault);
    check_routine({'z'}, arguments[0], {number(1), number(2), number(3)});
  };
  capture_log();
  check_routine({'z'}, arguments[0], {9, 7, 3});  // so that starting is not counted
  solve({.function = "Read"});
  const int reads = opencl::calls_counted();
  accept_routes("");  // there is no memory for a line in the log
  calls_until_famine = reads;
  watch_allocations();
  solve({.function = "Read", .position = reads - 1, .error = -5, .only_in_status = true});
  hoists_base = nullptr;
  CHECK(opencl::fault_has_struck(), "the device did not get as far as its last piece");
}

// These outputs are more pieces than are on the bus at a time, so some have reached the caller.
TEST(the_cpu_finishes_a_call_without_any_memory) {
  for (const char* routine : {"getrf", "geqrf", "orgqr", "gels", "geqp3"}) {
    set_context(routine);
    expect_success(run_child("starves_during_the_download", {routine, "40000", "20", "1"}, forced()));
  }
  expect_success(run_child("starves_during_the_download", {"getri", "600", "600", "1"}, forced()));
}

}  // namespace
}  // namespace hoist::test
