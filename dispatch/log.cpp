#include "dispatch/log.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <pthread.h>
#include <unistd.h>

#include <map>
#include <mutex>

#include "dispatch/guest.hpp"
#include "dispatch/settings.hpp"
#include "fallback/once.hpp"
#include "fallback/warning.hpp"

namespace hoist::dispatch {
namespace {

constexpr std::array reason_names{"large",     "small",  "slower",     "trivial",        "no-device", "starting",
                                  "precision", "memory", "non-finite", "no-convergence", "failed"};

const char* name_of(Reason reason) { return reason_names.at(static_cast<std::size_t>(reason)); }

const char* route_of(const Call& call) { return !call.device_worked ? "cpu" : call.cpu_worked ? "mixed" : "device"; }

struct Tally {
  Index calls = 0;
  double seconds = 0;
};

struct Totals {
  Tally device;
  Tally cpu;
  double saved = 0;
  std::map<Reason, Index> kept;  // large calls that the CPU did or finished
};

// A forked child gets a log of its own, with its own process id, totals and lock.
struct Log {
  std::mutex mutex;
  bool file_failed = false;
  std::map<std::string_view, Totals> totals;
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
  if (to.totals.empty()) return;
  std::string table = fmt::format("hoist: {:<8} {:>12} {:>10} {:>10} {:>10} {:>10}  {}\n", "routine", "device calls",
                                  "seconds", "cpu calls", "seconds", "est. saved", "large calls on the cpu");
  for (const auto& [routine, totals] : to.totals) {
    table += fmt::format("hoist: {:<8} {:>12} {:>10.3f} {:>10} {:>10.3f} {:>10.3f} ", routine, totals.device.calls,
                         totals.device.seconds, totals.cpu.calls, totals.cpu.seconds, totals.saved);
    for (const auto& [reason, count] : totals.kept) table += fmt::format(" {}={}", name_of(reason), count);
    table.erase(table.find_last_not_of(' ') + 1) += '\n';
  }
  emit(to, table);
}

}  // namespace

void log_call(const Call& call, const LogEntry& entry) try {
  const CallersState kept;
  Log& to = log();
  const std::lock_guard lock(to.mutex);
  if (settings().log == LogMode::calls) {
    std::string sizes;
    for (const auto& [name, value] : entry.sizes) sizes += fmt::format(" {}={}", name, value);
    return emit(
        to, fmt::format("hoist: routine={} api={}{} route={} reason={} seconds={:.6f} flops={:.0f} bytes={:.0f}\n",
                        entry.routine, entry.cblas ? "cblas" : "fortran", sizes, route_of(call), name_of(call.reason),
                        entry.seconds, call.cost.flops, call.cost.bytes));
  }
  Totals& totals = to.totals[entry.routine];
  Tally& tally = call.device_worked ? totals.device : totals.cpu;
  ++tally.calls;
  tally.seconds += entry.seconds;
  if (call.device_worked) totals.saved += call.cpu_estimate - entry.seconds;
  if (call.reason != Reason::large && call.reason != Reason::small && call.reason != Reason::trivial) {
    ++totals.kept[call.reason];
  }
} catch (const std::bad_alloc&) {
  // The call itself is done, which matters more than its line.
}

void log_device(std::string_view name, bool tensor_kernels) {
  if (settings().log == LogMode::silent) return;
  std::string quoted;
  for (const char c : name) quoted += c == '"' || static_cast<unsigned char>(c) < ' ' ? ' ' : c;
  Log& to = log();
  const std::lock_guard lock(to.mutex);
  emit(to, fmt::format("hoist: device=\"{}\" kernels={}\n", quoted, tensor_kernels ? "tensor" : "portable"));
}

}  // namespace hoist::dispatch
