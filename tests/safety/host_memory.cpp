// Memory and threads on the host: not leaking them, and sharing the machine's among ranks.
#include <malloc.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>

#include "tests/faults/interposer.hpp"
#include "tests/safety/rig.hpp"

namespace hoist::test {
namespace {

CHILD(calls_on_and_on) {
  const auto call = [](int count) {
    for (int i = 0; i < count; ++i) call_and_check(text(i % 16 == 0 ? "dgesv:%d" : "dgemm:%d", 1 + i % 23));
    return std::pair{mallinfo2().uordblks + mallinfo2().hblkhd, opencl::usage()};
  };
  const auto [host_before, before] = call(16 * 23);
  const int count = std::stoi(arguments[0]);
  const auto [host_after, after] = call(count);
  CHECK(after.downloaded_bytes > before.downloaded_bytes + count, "the device did not run");
  CHECK(after.peak_device_bytes == before.peak_device_bytes && after.pinned_bytes == before.pinned_bytes,
        "the device's memory grew from %zu to %zu bytes", before.peak_device_bytes, after.peak_device_bytes);
  // The smallest block lost in each call would take twice this.
  CHECK(host_after < host_before + 16 * count, "the heap grew from %zu to %zu bytes", host_before, host_after);
}

TEST(memory_stays_flat) {
  const char* count = exhaustive() || on_gpu() ? "100000" : "10000";
  const Words settings{"HOIST_THRESHOLD=0", "HOIST_LOG=summary"};
  expect_success(run({{own_program(), "--child", "calls_on_and_on", count}, settings, "", "", 3000}));
}

// Prints the peak of the device's memory, and the number of threads.
CHILD(is_one_of_several_ranks) {
  constexpr unsigned global_memory = 0x101f;  // CL_DEVICE_GLOBAL_MEM_SIZE
  opencl::override_device_property(global_memory, 64 << 20);
  call_and_check("dgemm:2000x2000x8");
  const std::filesystem::directory_iterator threads("/proc/self/task");
  std::printf("%zu %td", opencl::usage().peak_device_bytes, std::distance(begin(threads), end(threads)));
}

TEST(ranks_share_the_devices_memory_and_the_cores) {
  const auto usage = [](const Words& settings) {
    const Outcome outcome = expect_success(run_child("is_one_of_several_ranks", {}, forced(settings)));
    expect_reasons(outcome, "large");
    return std::pair{std::stol(outcome.out), std::stol(outcome.out.substr(outcome.out.find(' ')))};
  };
  const auto [bytes_alone, threads_alone] = usage({"HOIST_THREADS=1"});
  const auto [bytes, threads] = usage({"SLURM_LOCALID=0", "SLURM_STEP_TASKS_PER_NODE=8(x2)"});
  CHECK(bytes_alone > 32'000'000 && bytes < (64 << 20) / 8 + (2 << 20), "%ld bytes alone, and %ld as one of 8",
        bytes_alone, bytes);
  CHECK(threads <= threads_alone + sysconf(_SC_NPROCESSORS_ONLN) / 8, "%ld threads, against %ld", threads,
        threads_alone);
}

}  // namespace
}  // namespace hoist::test
