#include "gpu/runtime/device_thread.hpp"

#include <cfenv>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <thread>
#include <utility>

namespace hoist::gpu {
namespace {

// A new thread inherits the mask, and passes it on to those that it and the driver start.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t blocked;
    sigfillset(&blocked);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&blocked, fault);
    pthread_sigmask(SIG_SETMASK, &blocked, &before_);
  }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace

struct DeviceThread::Shared {
  std::mutex mutex;
  std::condition_variable changed;
  std::function<void()> task;
  bool busy = false;
  std::exception_ptr error;

  void serve(const std::function<void()>& when_idle, std::chrono::duration<double> idle_time) {
    std::fesetenv(FE_DFL_ENV);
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
  const SignalsBlocked blocked;
  std::thread([shared = shared_, idle = std::move(when_idle), idle_time] { shared->serve(idle, idle_time); }).detach();
}

void DeviceThread::start(std::function<void()> task) {
  {
    const std::lock_guard lock(shared_->mutex);
    shared_->task = std::move(task);
    shared_->busy = true;
  }
  shared_->changed.notify_all();
}

bool DeviceThread::wait(std::chrono::duration<double> limit) {
  std::unique_lock lock(shared_->mutex);
  if (!shared_->changed.wait_for(lock, limit, [&] { return !shared_->busy; })) return false;
  if (shared_->error) std::rethrow_exception(std::exchange(shared_->error, nullptr));
  return true;
}

}  // namespace hoist::gpu
