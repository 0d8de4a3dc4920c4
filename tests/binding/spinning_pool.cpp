// Adds to stand_in.cpp a pool like OpenBLAS's, with one thread that spins for as long as the test says.
#include <sched.h>
#include <unistd.h>

#include <atomic>
#include <thread>

namespace {

std::atomic<bool> spins = false;
std::atomic<void (*)(void*)> work = nullptr;
std::atomic<void*> works_argument = nullptr;
std::atomic<long> jobs = 0;
std::atomic<int> cores_left = 0;  // that the thread was allowed after its latest job

void serve() {
  for (;;) {
    if (void (*body)(void*) = work) {
      body(works_argument);
      cpu_set_t allowed{};
      sched_getaffinity(0, sizeof allowed, &allowed);
      cores_left = CPU_COUNT(&allowed);
      ++jobs;
      work = nullptr;
    } else if (!spins) {
      usleep(20'000);
    }
  }
}

}  // namespace

extern "C" {

int openblas_get_parallel() { return 1; }

int gotoblas_pthread(int, void (*body)(void*), void* argument, int) {
  works_argument = argument;
  work = body;
  body(argument);
  while (work != nullptr) sched_yield();
  return 0;
}

void start_pool() { std::thread(serve).detach(); }
void set_spinning(bool spinning) { spins = spinning; }
long pool_jobs() { return jobs; }
int pool_cores() { return cores_left; }
}
