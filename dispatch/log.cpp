#include "dispatch/log.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <pthread.h>
#include <unistd.h>

#include <mutex>

#include "base/once.hpp"
#include "base/warning.hpp"
#include "dispatch/json.hpp"
#include "dispatch/settings.hpp"
#include "dispatch/startup/process.hpp"
#include "dispatch/summary.hpp"

namespace hoist::dispatch {
namespace {

constexpr std::array reason_names{"large",    "small",          "slower",   "trivial", "no-device",
                                  "starting", "precision",      "rounding", "memory",  "non-finite",
                                  "graded",   "no-convergence", "failed"};
static_assert(reason_names.size() == static_cast<std::size_t>(Reason::failed) + 1);

const char* name_of(Reason reason) { return reason_names.at(static_cast<std::size_t>(reason)); }

const char* route_of(const Call& call) { return !call.device_worked ? "cpu" : call.cpu_worked ? "mixed" : "device"; }

// A forked child gets a log of its own, with its own process id, totals and lock.
struct Log {
  std::mutex mutex;
  bool file_failed = false;
  Summary summary;
};

std::atomic<Log*> current = nullptr;

Log& log() {
  static constinit Once<int> begun;
  begun.get([] {
    constexpr auto begin = [] { current = new Log; };
    begin();
    return pthread_atfork(nullptr, nullptr, begin);
  });
  return *current;
}

std::string file_name() {
  std::string name = settings().log_file;
  for (std::size_t at = 0; (at = name.find("%p", at)) != std::string::npos;)
    name.replace(at, 2, std::to_string(getpid()));
  return name;
}

// The file is opened for each write: the application may close, or reuse, any descriptor that it does not know.
void emit(Log& to, std::string_view text) {
  if (settings().log_file.empty() || to.file_failed) return write_text(STDERR_FILENO, text);
  const std::string name = file_name();
  const int file = open(name.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
  if (file < 0) {
    warn(fmt::format("cannot write HOIST_LOG_FILE \"{}\": {}; logging to standard error", name, std::strerror(errno)));
    to.file_failed = true;
    return emit(to, text);
  }
  write_text(file, text);
  close(file);
}

__attribute__((destructor)) void write_summary() {
  if (current == nullptr) return;
  Log& to = *current;
  const std::lock_guard lock(to.mutex);
  if (to.summary.routines.empty()) return;
  emit(to, settings().log == LogMode::json ? encode(to.summary) + '\n' : to.summary.table("hoist: "));
}

}  // namespace

void log_call(const Call& call, const LogEntry& entry) try {
  const CallersState kept;
  const double seconds = std::chrono::duration<double>(entry.time).count();
  Log& to = log();
  const std::lock_guard lock(to.mutex);
  if (settings().log == LogMode::calls) {
    std::string sizes;
    for (const auto& [name, value] : entry.sizes) sizes += fmt::format(" {}={}", name, value);
    return emit(to,
                fmt::format("hoist: routine={} api={}{} route={} reason={} seconds={:.6f} flops={:.0f} bytes={:.0f}\n",
                            call.name(), entry.cblas ? "cblas" : "fortran", sizes, route_of(call), name_of(call.reason),
                            seconds, call.cost.flops, call.cost.bytes));
  }
  RoutineTotals& totals = to.summary.totals_of(call.name());
  ++(call.device_worked ? totals.device_calls : totals.cpu_calls);
  (call.device_worked ? totals.device_seconds : totals.cpu_seconds) += seconds;
  if (call.device_worked) totals.saved_seconds += call.cpu_estimate - seconds;
  if (call.reason != Reason::none && call.reason != Reason::small && call.reason != Reason::trivial) {
    ++totals.large_on_cpu[name_of(call.reason)];
  }
} catch (const std::bad_alloc&) {
  // The call itself is done, which matters more than its line.
}

void log_device(std::string_view name, std::string_view kernels) {
  if (settings().log == LogMode::silent) return;
  std::string quoted;
  for (const char c : name) quoted += c == '"' || static_cast<unsigned char>(c) < ' ' ? ' ' : c;
  Log& to = log();
  const std::lock_guard lock(to.mutex);
  to.summary.devices.insert(quoted);
  if (settings().log != LogMode::json) emit(to, fmt::format("hoist: device=\"{}\" kernels={}\n", quoted, kernels));
}

}  // namespace hoist::dispatch
