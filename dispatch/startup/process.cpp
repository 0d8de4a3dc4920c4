#include "dispatch/startup/process.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cmath>
#include <cstdlib>

#include "base/cores.hpp"
#include "base/files.hpp"
#include "base/quantity.hpp"
#include "dispatch/settings.hpp"

namespace hoist::dispatch {
namespace {

std::atomic<bool> closed = false;
std::atomic<bool> holds_up_exit = true;
std::atomic<int> driver_users = 0;

template <class Busy>
void await(Busy busy) {
  constexpr int longest_wait_ms = 5000;
  for (int waited = 0; busy() && holds_up_exit && waited < longest_wait_ms; ++waited) usleep(1000);
}

void close_driver() {
  if (!closed.exchange(true)) await([] { return driver_users > 0; });
}

std::optional<std::string> value_of(const std::string& variable) {
  const char* value = std::getenv(variable.c_str());
  return value != nullptr ? std::optional<std::string>(value) : std::nullopt;
}

double status_bytes(std::string_view field) {
  const std::string status = read_file("/proc/self/status");
  const std::size_t at = status.find(field);
  const auto kibibytes =
      at != std::string::npos ? parse_quantity(std::string_view(status).substr(at + field.size())) : std::nullopt;
  return kibibytes ? 1024 * kibibytes->value : 0;
}

// exit() destroys its thread's own variables before it runs any handler, even one that a driver has just registered.
// The main thread's are destroyed at no other time.
struct ExitWatch {
  ~ExitWatch() { close_driver(); }
};

// Any other thread may only be ending, so it closes nothing.
struct StartWatch {
  std::weak_ptr<DriverInUse> start;
  ~StartWatch() {
    if (!closed) await([&] { return !start.expired(); });
  }
};

__attribute__((constructor)) void watch_process() {
  pthread_atfork(nullptr, nullptr, [] { closed = true; });
  if (gettid() == getpid()) {
    [[maybe_unused]] thread_local const ExitWatch watch;
  }
}

}  // namespace

bool may_use_driver() { return !closed; }

DriverInUse::DriverInUse() { ++driver_users; }

DriverInUse::~DriverInUse() { --driver_users; }

std::shared_ptr<DriverInUse> announce_start() {
  auto start = std::make_shared<DriverInUse>();
  precede_drivers_exit_handlers();
  if (gettid() != getpid()) {
    thread_local StartWatch watch;
    watch.start = start;
  }
  return start;
}

void precede_drivers_exit_handlers() { std::atexit(close_driver); }

void stop_holding_up_exit() { holds_up_exit = false; }

CallersState::CallersState() : errno_(errno) {
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation_);
  std::fegetenv(&floating_point_);
  std::fesetenv(FE_DFL_ENV);
}

CallersState::~CallersState() {
  std::fesetenv(&floating_point_);
  pthread_setcancelstate(cancellation_, nullptr);
  errno = errno_;
}

DriverSideEffects::DriverSideEffects(const std::vector<std::string>& driver_files,
                                     const std::vector<std::string>& driver_variables)
    : driver_files_(driver_files), handlers_(SIGSYS + 1) {
  for (int number = 1; number < std::ssize(handlers_); ++number) sigaction(number, nullptr, &handlers_[number]);
  for (const std::string& name : driver_variables) variables_.emplace_back(name, value_of(name));
}

DriverSideEffects::~DriverSideEffects() {
  restore_handlers();
  for (const auto& [name, value] : variables_) {
    if (value_of(name) != value) value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
  }
}

void DriverSideEffects::restore_handlers() {
  for (int number = 1; number < std::ssize(handlers_); ++number) {
    struct sigaction now{};
    if (sigaction(number, nullptr, &now) != 0 || now.sa_handler == handlers_[number].sa_handler) continue;
    Dl_info owner{};
    if (dladdr(reinterpret_cast<void*>(now.sa_handler), &owner) != 0 &&
        std::ranges::contains(driver_files_, owner.dli_fname)) {
      sigaction(number, &handlers_[number], nullptr);
    } else {
      handlers_[number] = now;
    }
  }
}

double used_address_space() { return status_bytes("VmSize:"); }

double free_address_space() {
  double least = INFINITY;
  for (const auto& [resource, field] : {std::pair{RLIMIT_AS, "VmSize:"}, {RLIMIT_DATA, "VmData:"}}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) continue;
    least = std::clamp(static_cast<double>(limit.rlim_cur) - status_bytes(field), 0.0, least);
  }
  return least;
}

std::vector<std::string> environment() {
  std::vector<std::string> entries;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) entries.emplace_back(*entry);
  return entries;
}

Index own_cores() {
  const Index share = sysconf(_SC_NPROCESSORS_ONLN) / settings().local_ranks;
  cpu_set_t allowed = openmp_cores().value_or(cpu_set_t{});
  const bool is_known = openmp_cores() || sched_getaffinity(getpid(), sizeof allowed, &allowed) == 0;
  const Index cores = is_known ? CPU_COUNT(&allowed) : share;
  return std::max<Index>(std::min(cores, share), 1);
}

}  // namespace hoist::dispatch
