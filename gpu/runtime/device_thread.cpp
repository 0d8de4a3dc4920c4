#include "gpu/runtime/device_thread.hpp"

#include <cfenv>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

#include "base/cores.hpp"
#include "base/threads.hpp"

namespace hoist::gpu {
namespace {

thread_local bool background_thread = false;

}  // namespace

SignalsBlocked::SignalsBlocked() {
  sigset_t blocked;
  sigfillset(&blocked);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&blocked, fault);
  pthread_sigmask(SIG_SETMASK, &blocked, &before_);
}

void in_background(std::function<void()> body) {
  openmp_cores();  // which reads the environment, and so belongs on the application's thread
  const SignalsBlocked blocked;
  std::thread([run = std::move(body)] {
    background_thread = true;
    name_own_thread();
    leave_openmp_place();
    std::fesetenv(FE_DFL_ENV);
    run();
  }).detach();
}

bool is_background_thread() { return background_thread; }

struct DeviceThread::Shared {
  std::mutex mutex;
  std::condition_variable changed;
  std::function<void()> task;
  bool busy = false;
  std::exception_ptr error;

  void serve(const std::function<void()>& when_idle, std::chrono::duration<double> idle_time) {
    std::unique_lock lock(mutex);
    for (;;) {
      if (!changed.wait_for(lock, idle_time, [&] { return busy; })) {
        lock.unlock();
        when_idle();
        lock.lock();
        changed.wait(lock, [&] { return busy; });
      }
      std::exception_ptr thrown;
      lock.unlock();
      try {
        std::exchange(task, nullptr)();
      } catch (...) {
        thrown = std::current_exception();
      }
      lock.lock();
      error = std::move(thrown);
      busy = false;
      changed.notify_all();
    }
  }
};

DeviceThread::DeviceThread(std::function<void()> when_idle, std::chrono::duration<double> idle_time)
    : shared_(std::make_shared<Shared>()) {
  in_background([shared = shared_, idle = std::move(when_idle), idle_time] { shared->serve(idle, idle_time); });
}

void DeviceThread::start(std::function<void()> task) {
  {
    const std::lock_guard lock(shared_->mutex);
    shared_->task = std::move(task);
    shared_->busy = true;
  }
  shared_->changed.notify_all();
}

void DeviceThread::start(std::function<void()> task, fallback::ThreadPools::Spinners& spinners, Copier& copier) {
  if (!spinners) return start(std::move(task));
  const auto run_task = [&] {
    const StayOnCore staying;
    start(std::move(task));
    std::unique_lock lock(shared_->mutex);
    shared_->changed.wait_for(lock, std::chrono::milliseconds(500), [&] { return !shared_->busy; });
    lock.unlock();
    copier.dismiss_guests();
  };
  const auto serve = [&] { copier.serve_as_guest(); };
  copier.invite_guests();
  spinners.borrow(std::ref(run_task), std::ref(serve));
}

bool DeviceThread::wait(std::chrono::duration<double> limit, const std::function<void()>& meanwhile) {
  using Clock = std::chrono::steady_clock;
  const std::chrono::milliseconds longest_slice(100);
  const std::chrono::milliseconds slice = meanwhile ? std::chrono::milliseconds(1) : longest_slice;
  std::unique_lock lock(shared_->mutex);
  for (auto last = Clock::now(); !shared_->changed.wait_for(lock, slice, [&] { return !shared_->busy; });) {
    if (meanwhile) meanwhile();
    const auto now = Clock::now();
    limit -= std::min<Clock::duration>(now - std::exchange(last, now), longest_slice);
    if (limit.count() <= 0) return false;
  }
  if (shared_->error) std::rethrow_exception(std::exchange(shared_->error, nullptr));
  return true;
}

}  // namespace hoist::gpu
