// Threads that would spin on the cores that transfers need are borrowed for the call, and come back unharmed.
#include <sched.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "tests/binding/plug_in.hpp"
#include "tests/safety/rig.hpp"

namespace hoist::test {
namespace {

int own_cores() {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  return CPU_COUNT(&allowed);
}

void multiply(const PlugIn& plug_in) { CHECK(plug_in.call("multiply", 300, 300) == 1, "a product is wrong"); }

// On a busy machine a spinning thread is not always on a core.
void expect_borrowed(const PlugIn& owner, const PlugIn& caller) {
  const long before = owner.call<long>("pool_jobs");
  for (int calls = 0; owner.call<long>("pool_jobs") < before + 2; ++calls) {
    CHECK(calls < 500, "the pool was left to spin");
    multiply(caller);
  }
}

CHILD(calls_beside_a_pool) {
  static const PlugIn pooled("pooled", "now");
  const int cores = own_cores();
  pooled.call("start_pool");
  for (int call = 0; call < 10; ++call) multiply(pooled);
  CHECK(pooled.call<long>("pool_jobs") < 4, "a sleeping pool was woken again and again");
  pooled.call("set_spinning", true);
  expect_borrowed(pooled, pooled);
  expect_borrowed(pooled, PlugIn("narrow", "now"));
  CHECK(pooled.call("pool_cores") == cores && own_cores() == cores, "a thread was left bound to a core");
  CHECK(pooled.call<long>("products_on_own_blas") == 0, "the CPU did a product");
  std::_Exit(0);  // the plug-in's thread goes on
}

TEST(a_spinning_pool_is_borrowed_and_a_sleeping_one_is_not) {
  if (own_cores() > 1) expect_success(run_child("calls_beside_a_pool", {}, preloaded({"HOIST_THRESHOLD=0"})));
}

int count_in_parallel() {
  static thread_local int regions = 0;
  int total = 0;
#pragma omp parallel reduction(+ : total)
  total += ++regions;
  return total;
}

// Each thread's count is lost if it is replaced.
CHILD(calls_between_parallel_regions) {
  for (int round = 1; round < 30; ++round) {
    CHECK(count_in_parallel() == 2 * round, "OpenMP's threads were replaced");
    call_and_check("dgemm:200");
  }
#pragma omp parallel
  call_and_check("dgemm:200");
}

TEST(openmp_keeps_its_threads) {
  const Words settings = forced({"OMP_NUM_THREADS=2", "OMP_WAIT_POLICY=active"});
  expect_routes(expect_success(run_child("calls_between_parallel_regions", {}, settings)).err, "dgemm");
}

// libgomp hangs in a forked child if the parent has had a pool.
CHILD(forks_beside_busy_threads) {
  {
    const std::jthread busy([](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
      }
    });
    for (int call = 0; call < 30; ++call) call_and_check("dgemm:200");
  }
  if (fork() == 0) {
    alarm(20);
    std::_Exit(count_in_parallel() == 2 ? 0 : 1);
  }
  int status = 0;
  CHECK(wait(&status) > 0 && status == 0, "the child ended with %d", status);
}

TEST(busy_threads_that_are_not_openmps_leave_it_without_a_pool) {
  expect_success(run_child("forks_beside_busy_threads", {}, forced({"OMP_NUM_THREADS=2", "OPENBLAS_NUM_THREADS=1"})));
}

CHILD(counts_wake_ups) {
  call_and_check("dgemm:9");
  setenv("SABOTAGE", "endless-kernels", 1);
  rusage before{};
  rusage after{};
  getrusage(RUSAGE_SELF, &before);
  call_and_check("dgemm:30");
  getrusage(RUSAGE_SELF, &after);
  CHECK(after.ru_nvcsw - before.ru_nvcsw < 2000, "threads woke %ld times", after.ru_nvcsw - before.ru_nvcsw);
}

TEST(threads_sleep_through_a_long_kernel) {
  const Rig rig(Rig::warm);
  const Words settings = rig.environment({"HOIST_THRESHOLD=0", "HOIST_START_TIMEOUT=4"});
  expect_reasons(expect_success(run_child("counts_wake_ups", {}, settings)), "large failed", "did not finish a call");
}

}  // namespace
}  // namespace hoist::test
