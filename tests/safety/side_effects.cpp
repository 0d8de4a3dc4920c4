// Hoist in a process that forks, exits, handles signals, traps and has threads.
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cfenv>
#include <csignal>
#include <cstdio>
#include <thread>

#include "tests/safety/rig.hpp"
#include "tests/support/call.hpp"

namespace hoist::test {
namespace {

// With a measured rig, the first of these sets off the start in the background and the second waits for it.
constexpr const char* starting_call = "dgemm:400";
constexpr const char* waiting_call = "dgemm:640";

Rig measured_rig() {
  Rig rig(Rig::warm);
  rig.pretend("dgemm", 1000, 0.5);
  return rig;
}

// The child's call must be right, and its exit must run the handlers unharmed.
void fork_and_call() {
  const pid_t child = fork();
  if (child == 0) {
    call_and_check("dgemm:200");
    std::exit(0);
  }
  int status = -1;
  CHECK(waitpid(child, &status, 0) == child && status == 0, "the child ended with %#x", status);
}

CHILD(forks_around_the_start) {
  hoist_library();
  fork_and_call();
  call_and_check(starting_call);
  for (const int milliseconds : {0, 10, 40}) {
    usleep(1000 * milliseconds);
    fork_and_call();
  }
  call_and_check(waiting_call);
  fork_and_call();
  call_and_check(starting_call);
}

TEST(a_fork_before_during_or_after_the_start_leaves_the_child_on_the_cpu) {
  const Outcome outcome = expect_success(run_child("forks_around_the_start", {}, measured_rig().environment({})));
  expect_reasons(outcome, "no-device starting no-device no-device no-device large no-device large");
}

CHILD(forks_during_calls) {
  call_and_check("dgemm:100");
  std::atomic<bool> done = false;
  const std::jthread caller([&] {
    while (!done) call_and_check("dgemm:100");
  });
  for (int round = 0; round < 10; ++round) fork_and_call();
  done = true;
}

TEST(a_fork_during_another_threads_call_harms_neither) {
  const Outcome outcome = expect_success(run_child("forks_during_calls", {}, forced()));
  for (const LoggedCall& call : logged_calls(outcome.err)) expect_route(call, call["m"] == "200" ? "cpu" : "device");
}

CHILD(exits_during_the_start) {
  const auto wait_and_exit = [&] {
    usleep(1000 * std::stoi(arguments[0]));
    std::exit(0);
  };
  const auto call_and_exit = [&] {
    call_and_check(starting_call);
    wait_and_exit();
  };
  hoist_library();
  if (arguments[1] == "thread") std::thread(call_and_exit).join();
  if (arguments[1] == "bystander") {
    call_and_check(starting_call);
    std::thread(wait_and_exit).join();
  }
  call_and_exit();
}

TEST(exit_during_the_start_is_clean) {
  const Rig rig = measured_rig();
  const int step = on_gpu() ? 70 : exhaustive() ? 1 : 8;
  for (int round = 0; round * step < (on_gpu() ? 420 : 100); ++round) {
    const Words arguments{text("%d", round * step), std::array{"main", "thread", "bystander"}.at(round % 3)};
    set_context(arguments[0] + " ms, " + arguments[1]);
    expect_reasons(expect_success(run_child("exits_during_the_start", arguments, rig.environment({}))), "starting");
  }
}

TEST(exit_does_not_wait_for_ever_on_a_start_that_hangs) {
  const Words settings = measured_rig().environment({"SABOTAGE=listing-hangs", "HOIST_START_TIMEOUT=9999"});
  expect_reasons(expect_success(run_child("exits_during_the_start", {"100", "main"}, settings)), "starting");
}

CHILD(calls_at_exit) {
  constexpr auto call = [] { call_and_check("dgemm:50"); };
  openblas_library();
  std::atexit(call);
  call();
  std::atexit(call);
}

TEST(calls_from_exit_handlers_run_on_the_cpu) {
  expect_reasons(expect_success(run_child("calls_at_exit", {}, forced())), "large no-device no-device");
}

CHILD(closes_the_library) {
  call_and_check(starting_call);
  CHECK(dlclose(hoist_library()) == 0, "%s", dlerror());
  usleep(50'000);
  CHECK(dlopen(tree_file("lib/libhoist.so").c_str(), RTLD_LAZY) == hoist_library(),
        "it was unloaded under its threads");
  call_and_check(waiting_call);
}

TEST(dlclose_during_the_start_is_harmless) {
  expect_reasons(expect_success(run_child("closes_the_library", {}, measured_rig().environment({}))), "starting large");
}

std::atomic<int> signals_taken = 0;
std::atomic<int> signals_astray = 0;

void take_signal(int) { ++(gettid() == getpid() ? signals_taken : signals_astray); }

// All that a program can see of itself and expects to stay.
std::string process_state() {
  std::string state;
  sigset_t mask;
  pthread_sigmask(SIG_SETMASK, nullptr, &mask);
  for (int number = 1; number <= SIGSYS; ++number) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    const bool is_default = action.sa_handler == SIG_DFL;
    state += text("%d:%p:%x:%d ", number, reinterpret_cast<void*>(action.sa_handler), is_default ? 0 : action.sa_flags,
                  sigismember(&mask, number));
  }
  stack_t stack{};
  sigaltstack(nullptr, &stack);
  state += text("stack %p, traps %x, rounding %x, raised %x\n", stack.ss_sp, fegetexcept(), std::fegetround(),
                std::fetestexcept(FE_ALL_EXCEPT & ~FE_INEXACT));
  for (char** entry = environ; *entry != nullptr; ++entry) state += text("%s\n", *entry);
  return state;
}

CHILD(has_its_own_ways) {
  openblas_library();
  static std::array<char, 1 << 17> room;
  const stack_t stack{room.data(), 0, room.size()};
  sigaltstack(&stack, nullptr);
  for (const int number : {SIGINT, SIGCHLD, SIGFPE, SIGUSR1}) std::signal(number, take_signal);
  std::signal(SIGPIPE, SIG_IGN);
  sigset_t blocked;
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGUSR1);
  pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
  feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);

  const std::string before = process_state();
  for (const std::string& call : arguments) call_and_check(call);
  CHECK(process_state() == before, "before:\n%s\nafter:\n%s", before.c_str(), process_state().c_str());
  CHECK(waitpid(-1, nullptr, WNOHANG | __WALL) < 0 && signals_taken == 0, "the application has had a child");

  // Only Hoist's and the driver's threads could take this one now.
  kill(getpid(), SIGUSR1);
  usleep(50'000);
  pthread_sigmask(SIG_UNBLOCK, &blocked, nullptr);
  CHECK(signals_taken == 1 && signals_astray == 0, "a signal went to another thread");
}

TEST(signals_traps_and_variables_stay_as_they_were) {
  const Words one_thread{"OPENBLAS_NUM_THREADS=1"};  // OpenBLAS's own would take signals
  const Rig rig;
  const Words first_run = rig.environment({one_thread[0], "HOIST_THRESHOLD=0"});
  expect_reasons(expect_success(run_child("has_its_own_ways", {"dgemm:50", "dpotrf:50"}, first_run)), "large large");
  rig.pretend("dgemm", 1000, 0.5, one_thread);
  expect_reasons(
      expect_success(run_child("has_its_own_ways", {starting_call, waiting_call}, rig.environment(one_thread))),
      "starting large");
}

CHILD(changes_its_ways_during_the_start) {
  call_and_check(starting_call);
  usleep(100'000);
  std::signal(SIGINT, take_signal);
  setenv("SET_MEANWHILE", "1", 1);
  call_and_check(waiting_call);
  CHECK(std::signal(SIGINT, SIG_DFL) == take_signal && std::getenv("SET_MEANWHILE") != nullptr,
        "the change was undone");
}

TEST(what_the_application_changes_during_the_start_stays) {
  const Words settings = measured_rig().environment({"SABOTAGE=listing-dawdles"});
  expect_reasons(expect_success(run_child("changes_its_ways_during_the_start", {}, settings)), "starting large");
}

CHILD(has_a_pipe) {
  std::array<int, 2> ends{};
  CHECK(pipe(ends.data()) == 0, "no pipe");
  call_and_check("dgemm:1400");
  while (access(arguments[0].c_str(), F_OK) != 0) usleep(1000);
  close(ends[1]);
  fcntl(ends[0], F_SETFL, O_NONBLOCK);
  char byte = 0;
  CHECK(read(ends[0], &byte, 1) == 0, "the helper holds the application's pipe");
}

TEST(the_helper_holds_no_pipe_and_no_exit_up) {
  const std::string trace = scratch_folder() + "/trace";
  const Words settings = Rig().environment({"OPENBLAS_NUM_THREADS=1", "SABOTAGE=listing-hangs full-disk",
                                            "HOIST_START_TIMEOUT=10", "SABOTAGE_TRACE=" + trace});
  expect_reasons(expect_success(run_child("has_a_pipe", {trace}, settings)), "starting");
}

// The saboteur passes this file off as the driver's. Its lock lasts until it is last closed.
CHILD(opens_a_driver_file) {
  CHECK(flock(open(arguments[0].c_str(), O_RDONLY | O_CLOEXEC), LOCK_EX) == 0, "no lock");
  call_and_check("dgemm:30");
}

TEST(the_drivers_files_are_closed_by_the_helper_after_the_process_has_ended) {
  const Rig rig(Rig::warm);
  const std::string file = scratch_folder() + "/nvidia0";
  write_file(file, "");
  const Words settings = rig.environment({"HOIST_THRESHOLD=0", "DRIVER_FILE=" + file});
  expect_reasons(expect_success(run_child("opens_a_driver_file", {file}, settings)), "large");
  await("the helper had the file", [&] { return contains(rig.trace(), "helper holding"); });
  await("it was closed", [&] { return run({{"flock", "--nonblock", file, "true"}}).status == 0; });
}

CHILD(many_threads) {
  hoist_library();
  std::vector<std::jthread> threads;
  threads.reserve(32);
  for (int thread = 0; thread < 32; ++thread) {
    threads.emplace_back([&, thread] {
      for (int round = 0; round < 3; ++round) call_and_check(arguments[(thread + round) % arguments.size()]);
    });
  }
}

TEST(thirty_two_threads_call_at_once) {
  const Outcome outcome =
      expect_success(run_child("many_threads", {"dgemm:70", "dpotrf:90", "dgemm:200x300x9"}, forced()));
  CHECK(logged_calls(outcome.err).size() == 96 && warnings(outcome.err).empty(), "%s", outcome.describe().c_str());
  for (const LoggedCall& call : logged_calls(outcome.err)) expect_route(call, "device");
}

TEST(thirty_two_threads_call_through_the_start) {
  const Rig rig(Rig::warm);
  rig.pretend("dgemm", 1000, 10);  // the device wins at this size even if every thread has cores of its own
  const Outcome outcome = expect_success(run_child("many_threads", {"dgemm:640", "dgemm:20"}, rig.environment({})));
  CHECK(contains(reasons(outcome), "starting") && contains(reasons(outcome), "large") && warnings(outcome.err).empty(),
        "%s", outcome.describe().c_str());
}

}  // namespace
}  // namespace hoist::test
