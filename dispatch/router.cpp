#include "dispatch/router.hpp"

#include <fmt/core.h>
#include <pthread.h>
#include <sched.h>

#include <atomic>
#include <cmath>
#include <mutex>

#include "dispatch/log.hpp"
#include "dispatch/settings.hpp"
#include "fallback/warning.hpp"
#include "gpu/runtime/device_thread.hpp"

namespace hoist::dispatch {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr Index default_threshold = 1024;
constexpr Seconds idle_time{3};
constexpr Index least_useful_memory = 64 << 10;

int copy_threads(const fallback::Library& cpu) {
  if (settings().threads) return static_cast<int>(*settings().threads);
  cpu_set_t allowed;
  const int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
  return std::clamp(std::min(cores, std::max(cpu.threads(), 2)), 1, 14);
}

struct Host {
  std::mutex mutex;
  std::unique_ptr<gpu::DeviceThread> thread;
  std::unique_ptr<gpu::Device> device;
  std::atomic<bool> closed = false;
  Index budget = 0;

  void give_up(std::string_view cause) {
    closed = true;
    warn(fmt::format("giving up the device, and continuing on the CPU: {}", cause));
  }

  void open(int threads) {
    std::optional<gpu::DeviceInfo> info;
    gpu::translating_errors(
        [&] { info = gpu::choose_device(gpu::list_devices(), settings().device, settings().local_rank); });
    if (!info) {
      if (settings().device != "auto") {
        warn(fmt::format(
            "no OpenCL device matches HOIST_DEVICE=\"{}\": it takes auto, none, cpu, an index or part of a name",
            settings().device));
      }
      return;
    }
    gpu::Tunings tunings;
    for (const Precision p : all_precisions) {
      tunings.at(static_cast<std::size_t>(p)) = gpu::default_tuning(*info, p, settings().portable_kernels);
    }
    budget = std::min(info->memory / 8 * 7, settings().device_memory.value_or(info->memory));
    device = std::make_unique<gpu::Device>(*info, tunings, threads);
    log_device(info->name, tunings[0].tensor);
  }

  void start(const fallback::Library& cpu) {
    try {
      thread = std::make_unique<gpu::DeviceThread>(
          [this] {
            if (!closed && device) device->release_memory();
          },
          idle_time);
      thread->start([this, threads = copy_threads(cpu)] { open(threads); });
      if (!thread->wait(Seconds(settings().start_timeout))) return give_up("the driver did not start in time");
      closed = !device;
    } catch (const std::exception& error) {
      give_up(error.what());
    }
  }
};

Host& host() {
  static Host& instance = *[] {
    pthread_atfork(nullptr, nullptr, [] { host().closed = true; });
    return new Host;
  }();
  return instance;
}

double cube(Index n) { return std::pow(static_cast<double>(n), 3); }

}  // namespace

double smallest_volume(bool level2) {
  if (settings().device == "none" || (level2 && !settings().threshold)) return INFINITY;
  return level2 ? 0 : cube(settings().threshold.value_or(default_threshold));
}

bool admit(Call& call, const Cost& cost) {
  const auto stays = [&](Reason reason) {
    call.reason = reason;
    return false;
  };
  const bool bus_bound = cost.flops < 40 * cost.bytes;
  if (cost.work * (1 + 1e-12) < cube(settings().threshold.value_or(default_threshold))) return stays(Reason::small);
  if (!settings().threshold && bus_bound) return stays(Reason::slower);
  if (settings().device == "none" || host().closed) return stays(Reason::no_device);
  const std::lock_guard lock(host().mutex);
  if (!host().thread) host().start(call.cpu);
  if (host().closed) return stays(Reason::no_device);
  if (!host().device->info().supports(call.precision)) return stays(Reason::precision);
  call.reason = Reason::large;
  return call.device_open = true;
}

Outcome attempt(Call& call, const Cost& cost, const gpu::Job& job) {
  if (!call.device_open) return Outcome::refused;
  const auto refuse = [&](Reason reason) {
    call.reason = reason;
    call.device_open = false;
    return Outcome::refused;
  };
  Host& h = host();
  const std::lock_guard lock(h.mutex);
  if (h.closed) return refuse(Reason::failed);
  try {
    h.thread->start([&h, job, budget = std::min(h.budget, call.memory_limit)] { h.device->run(job, budget); });
    if (!h.thread->wait(Seconds(10 * settings().start_timeout + cost.flops / 1e9))) {
      h.device->abandon();
      throw gpu::DeviceFailure("the device stopped answering");
    }
    call.device_worked = true;
    return Outcome::done;
  } catch (const gpu::OutOfMemory& shortage) {
    if (shortage.refused_at > 0) call.memory_limit = std::min(shortage.refused_at, call.memory_limit) / 2;
    return call.memory_limit < least_useful_memory ? refuse(Reason::memory) : Outcome::too_large;
  } catch (const gpu::Declined& declined) {
    using Cause = gpu::Declined::Cause;
    return refuse(declined.cause == Cause::non_finite       ? Reason::non_finite
                  : declined.cause == Cause::no_convergence ? Reason::no_convergence
                                                            : Reason::failed);
  } catch (const std::exception& error) {
    h.give_up(error.what());
    return refuse(Reason::failed);
  }
}

}  // namespace hoist::dispatch
