// Routes follow from the stored measurements and from nothing else. Rig::pretend() stands in for a GPU's.
#include <unistd.h>

#include <cmath>
#include <latch>
#include <thread>

#include "dispatch/routing/cost_model.hpp"
#include "tests/cli/command.hpp"
#include "tests/safety/rig.hpp"
#include "tests/support/call.hpp"

namespace hoist::test {
namespace {

// A product of size 400 is estimated at 0.128 s.
constexpr const char* large_call = "dgemm:400";

TEST(a_program_with_little_to_gain_never_touches_opencl) {
  const Rig cold;
  expect_reasons(cold.run({"dgemm:4", "dgemm:200", "dpotrf:200", "dgemm:2000x2000x8", "dgemm:500"}),
                 "small small small slower starting");
  const Rig measured(Rig::warm);
  measured.pretend("dgemm", 1000, 0.5);
  expect_reasons(measured.run({"dgemm:150", "dgemm:300"}), "small starting");
  CHECK(cold.trace().empty() && measured.trace().empty(), "a driver was started");
}

TEST(calls_move_over_at_the_same_point_however_long_the_start_takes) {
  const Rig rig(Rig::warm);
  rig.pretend("dgemm", 1000, 0.5);
  // The start begins with the fourth large call, and is taken to be over with the fifth.
  const Words calls = joined(Words(4, large_call), {"dgemm:20", "dgemm:420", "dgemm:300"});
  for (const char* sabotage : {"SABOTAGE=", "SABOTAGE=listing-dawdles loading-dawdles"}) {
    expect_reasons(rig.run(calls, {sabotage}), "starting starting starting starting small large large");
  }
  expect_reasons(rig.run({"dgemm:660"}), "large");  // one long call qualifies at once
  CHECK(!contains(rig.trace(), "helper"), "the measurements were taken again");
}

CHILD(idle_until_started) {
  for (const char* call : {"dgemm:560", large_call}) call_and_check(call);
  while (access(arguments[0].c_str(), F_OK) != 0) usleep(1000);
}

TEST(the_device_starts_in_the_background) {
  const Rig rig(Rig::warm);
  rig.pretend("dgemm", 1000, 0.5);
  const std::string trace = scratch_folder() + "/trace";
  const Words settings = rig.environment({"SABOTAGE_TRACE=" + trace});
  expect_reasons(expect_success(run_child("idle_until_started", {trace}, settings)), "starting starting");
}

TEST(thin_products_stay_on_the_cpu) {
  const Rig rig(Rig::warm);
  rig.pretend("dgemm", 1000, 0);
  expect_reasons(rig.run({large_call, "dgemm:3000x3000x1", "dgemm:1x3000x3000", "dgemm:1000x1000x30"}),
                 "large slower slower large");
}

// The identity, but for a negative entry on the diagonal at each of these places in turn.
CHILD(tries_cholesky) {
  constexpr int n = 1000;
  for (const std::string& argument : arguments) {
    const int place = std::stoi(argument);
    std::vector<double> a(n * n);
    for (int i = 0; i < n; ++i) a[i * n + i] = i == place ? -1 : 1;
    int info = 0;
    call_fortran(hoist_library(), {'d'}, "potrf", {place % 2 == 0 ? 'L' : 'U', n, a.data(), n, &info});
    CHECK(info == place + 1, "info is %d", info);
  }
}

TEST(a_matrix_that_is_plainly_indefinite_stays_on_the_cpu) {
  const Rig rig(Rig::warm);
  rig.pretend("dpotrf", 1000, 0);
  const Outcome outcome = expect_success(run_child("tries_cholesky", {"32", "0", "31"}, rig.environment({})));
  const auto calls = logged_calls(outcome.err, "dpotrf");
  CHECK(calls.size() == 3, "%s", outcome.describe().c_str());
  for (int i = 0; i < 3; ++i) expect_route(calls[i], i == 0 ? "device" : "cpu");
}

TEST(a_device_that_is_slow_in_double_gets_only_single) {
  const Rig rig(Rig::warm);
  rig.pretend("dgemm", 1.1, 0);
  rig.pretend("sgemm", 64, 0);
  expect_reasons(rig.run({"dgemm:700", "sgemm:400", "dgemm:700"}), "slower large slower");
}

TEST(ranks_that_share_a_device_give_it_only_what_it_wins_for_all) {
  const Rig rig(Rig::warm);
  rig.pretend("dgemm", 1000, 0, {"HOIST_THREADS=1"});
  const Words settings{"HOIST_THREADS=1", "OMPI_COMM_WORLD_LOCAL_RANK=3", "OMPI_COMM_WORLD_LOCAL_SIZE=16"};
  expect_reasons(rig.run({large_call, "dgemm:800"}, settings), "slower large");
}

TEST(ranks_that_share_a_device_need_more_work_to_start_it) {
  const Rig rig(Rig::warm);
  rig.pretend("dgemm", 1000, 0.5, {"HOIST_THREADS=1"});
  const Words settings{"HOIST_THREADS=1", "OMPI_COMM_WORLD_LOCAL_RANK=3", "OMPI_COMM_WORLD_LOCAL_SIZE=16"};
  expect_reasons(rig.run({"dgemm:700", "dgemm:700"}, settings), "starting starting");
  CHECK(rig.trace().empty(), "a driver was started");
}

TEST(only_what_the_device_would_save_counts_towards_its_start) {
  const Rig rig(Rig::warm);
  rig.pretend("dgemm", 2.5, 0.5);
  expect_reasons(rig.run({"dgemm:660"}), "starting");  // 0.57 s on the CPU
  CHECK(rig.trace().empty(), "a driver was started");
}

// Each stays alive after its turn, as the threads of a pool do.
CHILD(threads_take_turns) {
  std::latch done(1);
  std::vector<std::jthread> threads;
  for (int turn = 0; turn < 4; ++turn) {
    std::latch called(1);
    threads.emplace_back([&] { call_and_check("dgemm:240"), called.count_down(), done.wait(); });
    called.wait();
  }
  done.count_down();
}

TEST(idle_threads_do_not_count_as_sharers) {
  const Rig rig(Rig::warm);
  rig.pretend("dgemm", 1000, 0, {"OPENBLAS_NUM_THREADS=1"});  // by which the device wins this size only alone
  const Words settings = rig.environment({"OPENBLAS_NUM_THREADS=1", "HOIST_START=early"});
  expect_reasons(expect_success(run_child("threads_take_turns", {}, settings)), "large large large large");
}

CHILD(idle_after_a_tiny_call) {
  double x = 1;
  call_fortran(hoist_library(), {'d'}, "scal", {1, 2.0, &x, 1});
  await("the start began", [&] { return access(arguments[0].c_str(), F_OK) == 0; });
  for (const char* call : {"dgemm:300", "dgemm:150"}) call_and_check(call);
}

TEST(an_early_start_begins_with_the_first_call_and_takes_every_call_that_wins) {
  const Rig rig(Rig::warm);
  rig.pretend("dgemm", 1000, 0.5);
  const std::string trace = scratch_folder() + "/trace";
  const Words settings = rig.environment({"SABOTAGE_TRACE=" + trace, "HOIST_START= Early"});
  expect_reasons(expect_success(run_child("idle_after_a_tiny_call", {trace}, settings)), "large small");
}

// Against what was measured on an H100 beside 16 threads of OpenBLAS.
TEST(the_speeds_alone_tell_the_winner) {
  const dispatch::Request request{.copy_threads = 14, .cpu = {.threads = 16}};
  dispatch::Speeds speeds{52e12, 55e9, 70e9};
  const auto judge = [&](const dispatch::Cost& cost) { return estimate(best_timings({}, speeds, request), "", cost); };
  const auto product = [](double n) { return dispatch::Cost{n, 2 * n * n * n, 24 * n * n}; };
  const auto lu = [](double n) { return dispatch::Cost{n, 2 * n * n * n / 3, 16 * n * n, n, 0.7}; };
  for (const auto& [cost, seconds] : {std::pair{product(960), 1.16e-3}, {lu(960), 3.65e-3}, {lu(8192), 51e-3}}) {
    CHECK(std::abs(judge(cost).device_seconds / seconds - 1) < 0.3, "%g s for %g", judge(cost).device_seconds, seconds);
  }
  CHECK(judge(product(960)).device_wins() && judge(lu(1920)).device_wins(), "a clear winner stays on the CPU");
  CHECK(!judge(product(240)).device_wins() && !judge(lu(480)).device_wins(), "a tie goes to the device");
  speeds.gemm_flops = 0.8e12;
  CHECK(!judge(product(8000)).device_wins(), "a card that is slow in double precision wins");
}

TEST(a_large_solve_with_one_right_hand_side_is_worth_the_bus) {
  const dispatch::Timings timings =
      dispatch::best_timings({}, {52e12, 55e9, 70e9}, {.copy_threads = 14, .cpu = {.threads = 16}});
  const auto wins = [&](double n) {
    const dispatch::Cost cost{std::cbrt(n * n), 2 * n * n, 4 * n * n, n / 2, 0.9};
    return estimate(timings, "", dispatch::reading_alone(cost, 8 * n * n)).device_wins();
  };
  CHECK(wins(12000) && !wins(2000), "the wrong side wins");
}

CHILD(factors_a_zero_matrix) {
  std::vector<double> a(2000 * 2000);
  int info = 0;
  call_fortran(hoist_library(), {'d'}, "potrf", {'L', 2000, a.data(), 2000, &info});
  CHECK(info == 1, "info is %d", info);
}

TEST(a_cholesky_factorisation_that_fails_at_once_starts_nothing) {
  const Rig rig;
  expect_reasons(expect_success(run_child("factors_a_zero_matrix", {}, rig.environment({}))), "trivial");
  CHECK(rig.trace().empty(), "a start was begun");
}

// The H100's figures for dgemm, in part.
dispatch::Timings measured_timings() {
  dispatch::Timings timings{{52e12, 55e9}, 37e9, 400e9, 16, {{"dgemm"}}, true};
  for (const auto& [n, cpu, device] : {std::array{120.0, 0.04, 0.11}, {240.0, 0.16, 0.14}, {480.0, 0.9, 0.3}}) {
    timings.routines[0].samples.push_back({{n, 2 * n * n * n, 24 * n * n}, cpu / 1e3, device / 1e3});
  }
  return timings;
}

TEST(the_threshold_lies_between_the_samples_that_lose_and_win) {
  dispatch::Timings timings = measured_timings();
  const Index size = threshold(timings, "dgemm").value();
  CHECK(size > 240 && size < 480 && threshold(timings, "dsymm") == size, "the threshold is %td", size);
  timings.speeds.gemm_flops = 400e9;
  for (dispatch::Sample& sample : timings.routines[0].samples) sample.device_seconds += sample.cpu_seconds;
  CHECK(!threshold(timings, "dgemm"), "a device no faster than the CPU has a threshold");
}

TEST(a_thin_call_is_credited_with_the_rate_of_a_large_square_one) {
  const dispatch::Timings timings = measured_timings();
  const dispatch::Cost square = timings.routines[0].samples[1].cost;
  dispatch::Cost thin = square;
  thin.bytes *= 100;
  const double rate = thin.flops / estimate(timings, "dgemm", thin).cpu_seconds;
  CHECK(rate > 0.9 * timings.cpu_flops && rate <= timings.cpu_flops, "%g flops a second", rate);
  const double seconds = estimate(timings, "dgemm", square).cpu_seconds;
  CHECK(std::abs(seconds - 0.16e-3) < 1e-9, "a sample's own case takes %g s", seconds);
}

TEST(a_call_that_must_be_cut_small_stays_on_the_cpu) {
  const dispatch::Cost cost{2000, 16e9, 96e6};
  CHECK(estimate(measured_timings(), "dgemm", cost, {.memory = 64 << 20}).device_wins(), "a few pieces are too many");
  CHECK(!estimate(measured_timings(), "dgemm", cost, {.memory = 1 << 20}).device_wins(), "tiny pieces win");
  CHECK(!estimate(measured_timings(), "dgemm", cost, {.cpu_speedup = 16}).device_wins(), "more threads do not count");
}

}  // namespace
}  // namespace hoist::test
