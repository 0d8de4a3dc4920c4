#include "dispatch/log/log.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <pthread.h>
#include <unistd.h>

#include "base/files.hpp"
#include "base/once.hpp"
#include "base/shared_list.hpp"
#include "base/warning.hpp"
#include "dispatch/json.hpp"
#include "dispatch/log/tally.hpp"
#include "dispatch/log/termination.hpp"
#include "dispatch/settings.hpp"
#include "dispatch/startup/process.hpp"

namespace hoist::dispatch {
namespace {

const char* route_of(const Call& call) { return !call.device_worked ? "cpu" : call.cpu_worked ? "mixed" : "device"; }

// A forked child gets a log of its own, with its own process id and totals.
struct Log {
  std::atomic<bool> file_failed = false;
  SharedList<std::string> devices;
  std::atomic<bool> expects_summary = false;
  std::atomic<bool> has_written_summary = false;
};

std::atomic<Log*> current = nullptr;

Log& log() {
  static constinit Once<int> begun;
  begun.get([] {
    current = new Log;
    return pthread_atfork(nullptr, nullptr, [] {
      current = new Log;
      reset_tally();
    });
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
bool append(const std::string& name, std::string_view text) {
  const Descriptor file(open(name.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666));
  if (file >= 0) write_text(file, text);
  return file >= 0;
}

void emit(Log& to, std::string_view text) {
  if (settings().log_file.empty() || to.file_failed) return write_text(STDERR_FILENO, text);
  const std::string name = file_name();
  if (append(name, text)) return;
  if (!to.file_failed.exchange(true))
    warn(fmt::format("cannot write HOIST_LOG_FILE \"{}\": {}; logging to standard error", name, std::strerror(errno)));
  emit(to, text);
}

void write_summary(bool is_terminated) try {
  Log* to = current;
  if (to == nullptr || !to->expects_summary || to->has_written_summary.exchange(true)) return;
  const Summary summary = summary_so_far(is_terminated);
  if (!settings().summary_file.empty()) append(settings().summary_file, encode(summary) + '\n');
  if (summary.routines.empty()) return;
  if (settings().log.summary) emit(*to, summary.text("hoist: "));
  if (settings().log.json) emit(*to, encode(summary) + '\n');
} catch (const std::bad_alloc&) {
  // The program's own ending matters more.
}

__attribute__((destructor)) void write_summary_at_exit() { write_summary(false); }

}  // namespace

void log_call(const Call& call, const LogEntry& entry) try {
  const CallersState kept;
  std::string sizes;
  for (const auto& [name, value] : entry.sizes) sizes += fmt::format(" {}={}", name, value);
  const std::string devices = gpu::is_list(settings().device) ? fmt::format(" devices={}", call.used.count()) : "";
  emit(log(), fmt::format("hoist: routine={} api={}{} route={} reason={} seconds={:.6f} flops={:.0f} bytes={:.0f}{}\n",
                          call.name(), entry.cblas ? "cblas" : "fortran", sizes, route_of(call), name_of(call.reason),
                          entry.seconds, call.cost.flops, call.cost.bytes, devices));
} catch (const std::bad_alloc&) {
  // The call itself is done, which matters more than its line.
}

Summary summary_so_far(bool open_calls) {
  Summary summary = read_tally(open_calls);
  log().devices.find([&](const std::string& device) { return summary.devices.insert(device), false; });
  return summary;
}

// An empty line tells `hoist run` that a summary is to come.
void expect_summary() try {
  if (!settings().wants_summary() || log().expects_summary || log().expects_summary.exchange(true)) return;
  const CallersState kept;
  if (!settings().summary_file.empty()) append(settings().summary_file, "\n");
  before_termination([] { write_summary(true); });
} catch (const std::exception&) {
  // Without memory or a thread, only an ordinary exit writes it.
}

void log_device(std::string_view name, std::string_view kernels) {
  if (!settings().log.calls && !keeps_tally()) return;
  std::string quoted;
  for (const char c : name) quoted += c == '"' || static_cast<unsigned char>(c) < ' ' ? ' ' : c;
  log().devices.find_or_add([&](const std::string& known) { return known == quoted; }, quoted);
  if (settings().log.calls || settings().log.summary) {
    emit(log(), fmt::format("hoist: device=\"{}\" kernels={}\n", quoted, kernels));
  }
}

}  // namespace hoist::dispatch
