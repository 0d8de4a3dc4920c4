// Load, a suspension, a limit or a stray signal does no lasting harm, and no program waits for another's trouble.
#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <future>

#include "dispatch/cache/store.hpp"
#include "dispatch/json.hpp"
#include "tests/cli/command.hpp"
#include "tests/safety/rig.hpp"

namespace hoist::test {
namespace {

// Long enough for the steps that do not hang, even on a busy machine.
constexpr const char* short_timeout = "HOIST_START_TIMEOUT=4";

// The first of these runs begins the retry.
void expect_recovery(const Rig& rig, const Words& settings) {
  await("the device came back",
        [&] { return reasons(rig.force({"dgemm:30", "spotrf:30"}, "", settings)) == "large large"; });
}

dispatch::SelfTestResult stored_products(const Rig& rig) {
  return dispatch::decode<dispatch::SelfTestResult>(split_lines(read_file(rig.files("d-product.json").at(0))).at(0))
      .value();
}

// A program that had waited for the retry would name its longer limit.
TEST(a_compiler_that_hangs_costs_only_the_first_program_a_wait) {
  const Rig rig;
  for (int run = 0; run < 2; ++run) {
    expect_reasons(rig.force({"dgemm:30", "spotrf:30"}, "compiler-hangs", {"HOIST_START_TIMEOUT=2"}), "failed failed",
                   "gemm_portable.cl did not end within 2 s");
  }
  await("the retry ended", [&] { return stored_products(rig).failure.attempts == 2; });
  rig.trace();
  expect_reasons(rig.force({"dgemm:30"}, "compiler-hangs", {"HOIST_START_TIMEOUT=2"}), "failed",
                 "did not end within 4 s");
  CHECK(rig.trace().empty(), "there was no pause before the next retry");
  expect_reasons(rig.force({"dgemm:30"}), "large");  // a longer limit earns a fresh start
}

TEST(a_step_that_was_slow_once_is_tried_again_in_the_background) {
  for (const char* sabotage : {"compiler-hangs", "listing-hangs"}) {
    const Rig rig;
    expect_reasons(rig.force({"dgemm:30", "sgemm:30"}, sabotage, {short_timeout}), "failed failed",
                   "did not end within 4 s");
    expect_recovery(rig, {short_timeout});
  }
}

CHILD(outlasts_the_retry) {
  call_and_check("dgemm:30");
  await("the stall was forgotten", [&] { return access(arguments[0].c_str(), F_OK) != 0; });
  call_and_check("dgemm:30");
}

TEST(a_start_that_hung_in_the_application_is_tried_again_in_the_background) {
  const Words settings{"HOIST_START_TIMEOUT=2"};
  const Rig rig(Rig::warm);
  expect_reasons(rig.force({"dgemm:30", "dgemm:30"}, "application:loading-hangs", settings), "failed failed",
                 "did not start within 2 s");
  expect_reasons(rig.force({"dgemm:30"}, "application:listing-dawdles", settings), "starting");
  expect_reasons(expect_success(run_child("outlasts_the_retry", {rig.files("stall").at(0)},
                                          rig.environment(joined(settings, {"HOIST_THRESHOLD=0"})))),
                 "starting large");
  expect_reasons(rig.force({"dgemm:30"}, "", settings), "large");
}

TEST(a_start_that_keeps_hanging_in_the_application_is_left_alone_for_a_while) {
  const Words settings{"HOIST_START_TIMEOUT=0.5"};
  const Rig rig(Rig::warm);
  expect_reasons(rig.force({"dgemm:30"}, "application:listing-hangs", settings), "failed",
                 "did not start within 0.5 s");
  CHECK(reasons(rig.force({"dgemm:30", "dgemm:1400"}, "application:listing-hangs", settings)) == "starting starting",
        "the second program waited");
  rig.trace();
  expect_reasons(rig.force({"dgemm:30"}, "application:listing-hangs", settings), "failed",
                 "did not start within 0.5 s");
  CHECK(rig.trace().empty(), "the driver was started");
}

TEST(a_compiler_that_was_killed_or_starved_is_tried_again_by_the_next_run) {
  for (const char* sabotage : {"compiler-terminated", "compiler-starved", "listing-crashes"}) {
    const Rig rig;
    CHECK(reasons(rig.force({"dgemm:30"}, sabotage)) == "failed", "the sabotage had no effect");
    expect_reasons(rig.force({"dgemm:30"}), "large");
    CHECK(!stored_products(rig).passed_over, "plainer kernels were kept");
  }
}

TEST(kernels_that_were_passed_over_for_no_fault_of_theirs_come_back) {
  const Rig rig;
  expect_reasons(rig.force({"dgemm:30"}, "large-groups-terminated"), "large");
  CHECK(bool(stored_products(rig).passed_over), "the first choice passed");
  expect_reasons(rig.force({"dgemm:30"}), "large");
  await("the first choice returned",
        [&] { return !rig.files("d-product.json").empty() && !stored_products(rig).passed_over; });
  expect_reasons(rig.force({"dgemm:30", "dpotrf:30"}), "large large");
}

Outcome run_under(const Rig& rig, const std::string& limit, const std::string& call) {
  set_context("ulimit " + limit);
  // Through a pipe, since the output's own file has the limit too.
  const std::string script = R"((ulimit $1 && exec "$2" --child calls "$3") 2>&1 | cat >&2)";
  return expect_success(
      shell(script, {limit, own_program(), call}, rig.environment({"HOIST_THRESHOLD=0", "OPENBLAS_NUM_THREADS=1"})));
}

TEST(a_run_under_a_limit_leaves_nothing_behind_for_the_next) {
  for (const char* limit : {"-v 550000", "-v 1800000", "-f 0", "-f 30", "-u 1", "-n 6"}) {
    const Rig rig;
    run_under(rig, limit, "dgemm:30");
    expect_reasons(rig.force({"dgemm:30"}), "large");
    CHECK(!stored_products(rig).passed_over, "plainer kernels were kept");
  }
}

TEST(the_driver_leaves_the_cpu_library_its_address_space) {
  const Rig rig(Rig::warm);
  for (const char* limit : {"-v 230000", "-v 450000", "-v 550000", "-d 450000"}) {
    expect_reasons(run_under(rig, limit, "dgemm:200"), "memory", "ulimit");
  }
  CHECK(rig.trace().empty(), "a driver was started");
  expect_reasons(run_under(rig, "-v 16000000", "dgemm:200"), "large");
}

// The saboteur has left the number of the helper's process group.
pid_t suspended_helper(const std::string& file) {
  await("the helper was suspended", [&] { return read_file(file).ends_with('\n'); });
  return std::stoi(read_file(file));
}

TEST(a_suspended_helper_holds_up_nobody_and_blames_nobody) {
  const Rig rig;
  const std::string file = scratch_folder() + "/helper";
  write_file(file, "");
  const Words settings = rig.environment({"HOIST_THRESHOLD=0", short_timeout, "SUSPEND_ONCE=" + file});
  auto suspended_job = std::async([&] { return run_child("calls", {"dgemm:30"}, settings); });
  const pid_t helper = suspended_helper(file);
  expect_reasons(rig.force({"dgemm:30"}, "", {short_timeout}), "large");
  expect_reasons(expect_success(suspended_job.get()), "starting");  // by now the step has outlasted its limit
  kill(-helper, SIGCONT);
  await("the helper ended",
        [&] { return kill(helper, 0) != 0 || contains(read_file(text("/proc/%d/stat", helper)), ") Z"); });
  expect_reasons(rig.force({"dgemm:30", "sgemm:30"}, "", {short_timeout}), "large large");
}

// Had they waited, they would have learnt of the time-out.
TEST(calls_do_not_queue_behind_another_jobs_compiler) {
  const Rig rig;
  const Words settings{"SABOTAGE=compiler-hangs", "HOIST_START_TIMEOUT=8", "OPENBLAS_NUM_THREADS=1"};
  auto first_job = std::async(
      [&] { return run_child("calls", {"dgemm:30"}, rig.environment(joined(settings, {"HOIST_THRESHOLD=0"}))); });
  await("the compiler began", [&] { return contains(rig.trace(), "helper compiler"); });
  expect_reasons(rig.run(Words(6, "dgemm:1400"), settings), "starting starting starting starting starting starting");
  expect_success(first_job.get());
}

CHILD(closes_its_descriptors) {
  call_and_check("dgemm:1400");  // which sets the helper going
  closefrom(3);
  std::vector<int> files(8);
  for (int& file : files) file = open(own_program().c_str(), O_RDONLY);
  await("the helper finished", [&] { return shell("ls \"$1\" | grep -q d-product.json", {arguments[0]}).status == 0; });
  call_and_check("dgemm:1400");
  for (const int file : files) CHECK(lseek(file, 0, SEEK_CUR) == 0, "descriptor %d was closed or read", file);
}

TEST(the_first_run_leaves_the_programs_descriptors_alone) {
  const Rig rig;
  expect_reasons(
      expect_success(run_child("closes_its_descriptors", {rig.cache()}, rig.environment({"OPENBLAS_NUM_THREADS=1"}))),
      "starting slower");
}

TEST(doctor_loads_drivers_only_in_the_helper) {
  const Rig rig;
  expect_status(1, hoist_command({"doctor"}, rig.environment({"SABOTAGE=compiler-fails"})));
  const std::string steps = rig.trace();
  CHECK(contains(steps, "helper listing") && !contains(steps, "application"), "%s", steps.c_str());
}

CHILD(forgets_a_kernel) {
  const dispatch::Request request = dispatch::current_request(nullptr);
  const dispatch::Store store(dispatch::stored_device_list(request).value().one_for(request).value(), request);
  const dispatch::TypedFamily family{hoist::Precision::d, dispatch::FamilyId::cholesky};
  dispatch::SelfTestResult result = store.self_test(family).value();
  std::erase(result.programs, gpu::ProgramName{"cholesky"});
  store.store(family, result);
}

TEST(a_call_that_the_kernels_give_up_gets_a_warning_and_costs_only_itself) {
  const Rig rig(Rig::warm);
  expect_reasons(
      rig.force({"dpotrf:30", "SABOTAGE=barrier-times-out", "dpotrf:30", "dpotrf:30", "SABOTAGE=", "dpotrf:30"}),
      "large failed failed large", "did not all run at once");
  expect_success(run_child("forgets_a_kernel", {}, rig.environment({})));
  expect_reasons(rig.force({"dpotrf:30", "dgemm:30"}), "failed large", "no self-test has run");
}

}  // namespace
}  // namespace hoist::test
