// With an empty cache no call waits, and the helper does in the background what later runs need.
#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#include "dispatch/cache/records.hpp"
#include "dispatch/json.hpp"
#include "tests/binding/plug_in.hpp"
#include "tests/safety/rig.hpp"
#include "tests/support/call.hpp"

namespace hoist::test {
namespace {

// With one thread, this is guessed at 0.11 s.
constexpr const char* large_call = "dgemm:1400";
constexpr const char* one_thread = "OPENBLAS_NUM_THREADS=1";

bool has_measured_timings(const Rig& rig) {
  const Words files = rig.files("d-product-1-threads-");
  return !files.empty() && dispatch::decode<dispatch::Timings>(split_lines(read_file(files[0])).at(0))->is_measured;
}

// A call that had waited would have learnt of the time-out.
TEST(no_call_waits_for_the_compiler_which_takes_only_idle_cores) {
  const Rig rig;
  const Words settings{"SABOTAGE=compiler-hangs", "HOIST_START_TIMEOUT=8", one_thread};
  expect_reasons(rig.run(Words(7, large_call), settings),
                 "starting starting starting starting starting starting starting");
  await("the compiler ran at idle priority", [&] { return contains(rig.trace(), "helper compiler idle"); });
}

TEST(the_compiler_pauses_while_no_core_is_idle) {
  const Rig rig;
  rig.run({large_call}, {"SABOTAGE=compiler-spins busy-host", one_thread});
  await("the compiler paused", [&] { return contains(rig.trace(), "helper resumed idle"); });
}

// QR iteration with vectors is guessed at a minute, though this matrix is diagonal already.
CHILD(makes_one_long_call) {
  constexpr int n = 2500;
  std::vector<double> a(n * n);
  std::vector<double> values(n);
  std::vector<double> work(100 * n);
  int info = 0;
  call_fortran(hoist_library(), {'d'}, "syev", {'V', 'L', n, a.data(), n, values.data(), work.data(), 100 * n, &info});
}

TEST(a_call_that_takes_longer_than_compiling_waits_for_it) {
  const Rig rig;
  const Words settings = rig.environment({"SABOTAGE=compiler-fails", one_thread});
  const Outcome outcome = expect_success(run_child("makes_one_long_call", {}, settings));
  CHECK(logged_calls(outcome.err, "dsyev").at(0)["reason"] == "failed", "%s", outcome.describe().c_str());
}

CHILD(watches_the_threads) {
  const auto threads = reinterpret_cast<int (*)()>(dlsym(openblas_library(), "openblas_get_num_threads"));
  const int all = std::max(8, static_cast<int>(std::thread::hardware_concurrency()));
  reinterpret_cast<void (*)(int)>(dlsym(openblas_library(), "openblas_set_num_threads"))(all);
  std::atomic<bool> has_spared = false;
  const std::jthread watcher([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); usleep(500)) has_spared = has_spared || threads() == all - 1;
  });
  // The condition estimate of the identity takes far less time than is guessed.
  constexpr int n = 1500;
  std::vector<double> a(n * n);
  for (int i = 0; i < n; ++i) a[i * n + i] = 1;
  std::vector<double> work(4 * n);
  std::vector<int> integers(n);
  for (int calls = 0; !has_spared; ++calls) {
    CHECK(calls < 1000, "no core was spared");
    double reciprocal = 0;
    int info = 0;
    call_fortran(hoist_library(), {'d'}, "gecon",
                 {'O', n, a.data(), n, 1.0, &reciprocal, work.data(), integers, &info});
    CHECK(reciprocal == 1 && threads() == all, "the library was left with %d threads", threads());
  }
}

TEST(a_program_spares_the_compiler_a_core) {
  const Rig rig;
  expect_success(run_child("watches_the_threads", {}, rig.environment({"SABOTAGE=compiler-hangs"})));
}

TEST(the_helper_goes_on_to_other_families) {
  const Rig rig;
  rig.run({large_call}, {"SABOTAGE=claims-gpu", "HOIST_DEVICE=auto", one_thread});
  await("another family passed", [&] { return !rig.files("d-triangular.json").empty(); });
  CHECK(rig.files("start.json").size() == 1, "the second start was not timed");
}

TEST(calls_are_judged_at_once_and_timed_when_the_machine_is_quiet) {
  const Rig rig(Rig::warm);
  const Words settings{"SABOTAGE=quiet-host", one_thread};
  expect_reasons(rig.run({large_call, large_call, large_call, "dgemm:200"}, settings), "slower slower slower small");
  await("the products were timed", [&] { return has_measured_timings(rig); });
}

CHILD(calls_until_timed) {
  for (const auto& [name, threads] : {std::pair{"narrow", 3}, {"wide", 5}}) {
    const PlugIn plug_in(name, "now");
    CHECK(plug_in.call("pretend_to_factor", 5000) == -threads, "its BLAS was not called");
    await("it was timed", [&, pattern = text("d-product-%d-threads-", threads)] {
      return shell(R"(ls "$1" | grep -c "$2")", {arguments[0], pattern}).status == 0;
    });
  }
}

TEST(each_library_is_timed_with_its_own_threads) {
  const Rig rig(Rig::warm);
  const Words settings = joined(preloaded(), {"LD_PRELOAD=libsaboteur.so:libhoist.so", "SABOTAGE=quiet-host"});
  expect_success(run_child("calls_until_timed", {rig.cache()}, rig.environment(settings)));
  for (const char* part : {"d-product-3-threads-", "d-product-5-threads-"}) {
    const auto timings =
        dispatch::decode<dispatch::Timings>(split_lines(read_file(rig.files(part).at(0))).at(0)).value();
    CHECK(timings.is_measured && timings.cpu_flops < timings.speeds.core_flops / 2, "a faster library was timed");
  }
}

TEST(timings_from_a_busy_machine_do_not_count) {
  const Rig rig(Rig::warm);
  const auto doctor = [&](const char* sabotage) {
    return expect_success(hoist_command({"doctor"}, rig.environment({sabotage, one_thread}))).out;
  };
  expect_text(doctor("SABOTAGE=busy-host"), {"dgemm", "too busy"});
  CHECK(!has_measured_timings(rig), "they count");
  CHECK(!contains(doctor("SABOTAGE=quiet-host"), "too busy") && has_measured_timings(rig), "they were not taken again");
}

}  // namespace
}  // namespace hoist::test
