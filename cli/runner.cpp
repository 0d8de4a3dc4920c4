#include "cli/runner.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <fstream>
#include <set>

#include "base/clock.hpp"
#include "base/text.hpp"
#include "cli/call_log.hpp"
#include "cli/status.hpp"
#include "trials/selection.hpp"

namespace hoist::cli {
namespace {

// The child's side.
class Worker {
 public:
  Worker(const Library& library, const Method& method, const std::string& log_path)
      : method_(method), is_hoist_(library.is_hoist) {
    for (const auto& [name, value] : library.environment) setenv(name.c_str(), value.c_str(), 1);
    if (is_hoist_) {
      setenv("HOIST_LOG", "calls", 1);
      setenv("HOIST_LOG_FILE", log_path.c_str(), 1);
      log_.open(log_path, std::ios::in | std::ios::out | std::ios::trunc);
    }
    for (const std::string& file : library.files) {
      // Global, as when a program links it: LAPACK routines must find this library's BLAS.
      if (handle_ == nullptr) handle_ = dlopen(file.c_str(), RTLD_LAZY | RTLD_GLOBAL);
      if (handle_ == nullptr && load_error_.empty()) load_error_ = dlerror();
    }
  }

  std::string load_error() const { return handle_ == nullptr ? load_error_ : ""; }

  Outcome run(const Case& call) {
    Outcome outcome;
    const std::string name = call.name() + '_';
    void* function = dlsym(handle_, name.c_str());
    if (function == nullptr && !is_hoist_) function = dlsym(handle_, spelled(name, fallback::Naming::scipy).data());
    if (function == nullptr) return {Outcome::missing};
    try {
      if (method_.warm_up && warmed_.insert(call.label()).second) measure(shrunk(call), function, 1);
      outcome = measure(call, function, method_.repeat);
    } catch (const std::exception& error) {
      outcome = {Outcome::failed, std::string(error.what())};
    }
    outcome.device = device_;
    outcome.kernels = kernels_;
    arena_.rewind(method_.kept_memory);
    return outcome;
  }

 private:
  // A call that starts the library and loads its kernels at little cost.
  static Case shrunk(const Case& call) {
    constexpr Index limit = 320;
    return with_shape(call, {std::min(call.m, limit), std::min(call.n, limit), std::min(call.k, limit)});
  }

  // The first call of a size also allocates, which shows unless it is long. Hoist's may also start the device.
  bool wants_another(int calls, double spent) const {
    return (calls < 2 && (spent < 2 || is_hoist_)) || (calls < 7 && spent < 0.3) || (calls < 1000 && spent < 0.02);
  }

  Outcome measure(const Case& call, void* function, int repeat) {
    constexpr double longest_start = 60;
    Outcome outcome{Outcome::measured};
    const auto time_calls = [&](const Trial::Step& invoke, const Trial::Step& restore) {
      const Stopwatch watch;
      for (double counted_from = 0;; restore()) {
        const double start = watch.seconds();
        invoke();
        const double end = watch.seconds();
        const std::string line = read_log(call.name());
        const bool is_early = log_field(line, "reason") == "starting" && end < longest_start;
        if (is_early && repeat == 0) {
          counted_from = end;
          continue;
        }
        if (outcome.calls++ == 0 || end - start < outcome.seconds) {
          outcome.seconds = end - start;
          outcome.route = line.empty() && is_hoist_ ? "forwarded" : log_field(line, "route");
          outcome.reason = log_field(line, "reason");
          outcome.bytes = std::atof(log_field(line, "bytes").c_str());
        }
        if (repeat > 0 ? outcome.calls == repeat : !wants_another(outcome.calls, end - counted_from)) return;
      }
    };
    arena_.rewind(method_.kept_memory);
    Trial trial(
        call, [&](const fallback::RawArguments& raw) { return raw.call(function); }, arena_, method_.trial, time_calls);
    outcome.residual = call.routine->run(trial, call);
    outcome.residual_limit = call.routine->residual_limit();
    outcome.flops = trial.flops();
    return outcome;
  }

  // The last new line about the routine: calls that it makes itself are logged before it.
  std::string read_log(const std::string& routine) {
    std::string last;
    log_.clear();
    for (std::string line; std::getline(log_, line);) {
      if (log_field(line, "routine") == routine) last = line;
      if (const std::string device = log_field(line, "device"); !device.empty()) {
        device_ = device;
        kernels_ = log_field(line, "kernels");
      }
    }
    return last;
  }

  Method method_;
  bool is_hoist_;
  void* handle_ = nullptr;
  std::string load_error_;
  std::fstream log_;
  std::string device_;
  std::string kernels_;
  std::set<std::string> warmed_;
  Arena arena_;
};

}  // namespace

std::string Outcome::describe_route() const {
  return route.str() == "device" || reason.str().empty() ? route.str() : route.str() + " (" + reason.str() + ")";
}

std::string Outcome::describe_device() const { return printable(device.str()) + ", " + kernels.str() + " kernels"; }

void Runner::start() {
  if (child_) return;
  auto child = std::make_unique<Child>([this](Child& parent) {
    Worker worker(library_, method_, folder_.path() + "/log");
    parent.send(ShortText(worker.load_error()));
    for (;;) parent.send(worker.run(parent.receive<Case>()));
  });
  const std::string error = child->receive<ShortText>(method_.timeout).str();
  if (!error.empty()) throw UsageError("cannot load " + error);
  child->set_paused(true);
  child_ = std::move(child);
}

Outcome Runner::run(const Case& call) {
  try {
    start();
    child_->set_paused(false);
    child_->send(call);
    const auto outcome = child_->receive<Outcome>(method_.timeout);
    child_->set_paused(true);  // OpenBLAS's threads spin after a call, which would slow the next library.
    return outcome;
  } catch (const ChildLost& lost) {
    child_.reset();
    return {Outcome::failed, std::string(lost.what())};
  }
}

}  // namespace hoist::cli
