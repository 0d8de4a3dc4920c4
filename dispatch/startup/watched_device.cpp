#include "dispatch/startup/watched_device.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <unistd.h>

#include "base/once.hpp"
#include "base/warning.hpp"
#include "dispatch/log/log.hpp"
#include "dispatch/startup/driver_exit.hpp"
#include "dispatch/startup/process.hpp"
#include "gpu/jobs/blas_jobs.hpp"

namespace hoist::dispatch {
namespace {

using Seconds = std::chrono::duration<double>;

// After this long without a call, the device's memory goes back to the driver.
constexpr Seconds idle_time{3};

// Graphics built into the processor offer most of the memory that the program itself needs.
Index memory_share(const gpu::DeviceInfo& device, Index sharing_ranks) {
  const Index of_device = device.memory / 8 * 7;
  const Index of_host = sysconf(_SC_PHYS_PAGES) / 4 * sysconf(_SC_PAGESIZE);
  return (device.is_gpu && device.shares_host_memory ? std::min(of_device, of_host) : of_device) / sharing_ranks;
}

Index budget_of(const gpu::DeviceInfo& device, const Request& request, Index sharing_ranks) {
  const auto within_limits =
      static_cast<Index>(std::min(free_address_space() / 4, 1e18));  // buffers count against them too
  return std::min(
      {memory_share(device, sharing_ranks), within_limits, request.memory > 0 ? request.memory : within_limits});
}

void throw_if_exiting() {
  if (!may_use_driver()) throw WatchedDevice::Closed();
}

// Squares a matrix of small whole numbers, which every precision does exactly.
void check_small_product(gpu::Device& device, const gpu::SharedKernelSet& kernel_set, Precision precision,
                         Index budget) {
  constexpr Index n = 9;
  const auto entry = [&](Index i, Index j) { return Scalar(i - 2 * j, is_complex(precision) ? i * j % 5 : 0); };
  std::vector<std::byte> memory(2 * n * n * size_of(precision));
  const HostView both = HostView::column_major(memory.data(), precision, n, 2 * n, n);
  const HostView a = both.col_block({0, n});
  const HostView c = both.col_block({n, 2 * n});
  for (Index at = 0; at < n * n; ++at) store_scalar(precision, entry(at % n, at / n), address_of(a, at));
  Index written = 0;
  device.run([&](gpu::Session& session) { run_job(session, gpu::Product{1, a, a, 0, c}, &written); }, kernel_set,
             budget);
  for (Index at = 0; at < n * n; ++at) {
    Scalar sum = 0;
    for (Index k = 0; k < n; ++k) sum += entry(at % n, k) * entry(k, at / n);
    if (load_scalar(precision, address_of(c, at)) != sum) throw gpu::DeviceFailure("its kernels give wrong answers");
  }
}

}  // namespace

WatchedDevice::WatchedDevice(const DeviceList& devices, const Store& store, const Request& request, Index sharing_ranks)
    : devices_(devices),
      store_(store),
      request_(request),
      sharing_ranks_(sharing_ranks),
      earlier_stall_(store.stall(Stall::in_program)),
      budget_(budget_of(store.device(), request, sharing_ranks)) {}

void WatchedDevice::remember_stall(const Failure& failure) const {
  try {
    store_.store(Stall::in_program, failure.following(earlier_stall_, request_));
  } catch (const std::system_error&) {
    // The next run finds out for itself.
  }
}

void WatchedDevice::note_retry() const {
  if (!begun_) remember_stall(earlier_stall_);
}

void WatchedDevice::map_libraries() {
  if (mapped_.exchange(true)) return;
  const auto task = [this] {
    for (const std::string& file : devices_.entry_files) dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL);
    precede_drivers_exit_handlers();
  };
  perform(task, true, request_.timeout);
}

void WatchedDevice::open() {
  const gpu::DeviceInfo& listed = store_.device();
  std::vector<gpu::DeviceInfo> devices;
  gpu::translating_errors([&] { devices = gpu::list_devices(listed.platform); });
  precede_drivers_exit_handlers();
  if (listed.ordinal >= std::ssize(devices) || identity_of(devices[listed.ordinal]) != identity_of(listed)) {
    forget_device_lists();
    throw gpu::DeviceFailure("it or its driver has changed since it was tested; the next run will test it again");
  }
  throw_if_exiting();
  budget_ = std::min<Index>(budget_, memory_share(devices[listed.ordinal], sharing_ranks_));
  static constinit Once<std::shared_ptr<gpu::Copier>> copier;
  device_ = std::make_unique<gpu::Device>(
      devices[listed.ordinal], copier.get([&] { return std::make_shared<gpu::Copier>(request_.copy_threads); }));
}

gpu::SharedKernelSet WatchedDevice::load(Precision precision, const SelfTestResult& self_test,
                                         std::vector<std::string> binaries) {
  auto binary = [names = self_test.programs, codes = std::move(binaries)](const gpu::ProgramName& name) mutable {
    const auto tested = std::ranges::find(names, name);
    if (tested == names.end()) throw gpu::Declined(gpu::Declined::Cause::untested_kernel);
    return codes[tested - names.begin()];
  };
  auto kernel_set = std::make_shared<const gpu::KernelSet>(gpu::KernelSet{self_test.tunings, std::move(binary)});
  const auto task = [this, kernel_set, precision, names = self_test.programs] {
    if (!device_) open();
    for (const gpu::ProgramName& name : names) {
      throw_if_exiting();
      device_->load(kernel_set, name);
    }
    const std::pair trial{precision, kernel_set->tuning(precision)};
    if (!std::ranges::contains(tried_, trial)) {
      check_small_product(*device_, kernel_set, precision, std::max<Index>(budget_, 1 << 20));
      if (tried_.empty()) log_device(store_.device().name, name_of(trial.second, request_.kernels));
      tried_.push_back(trial);
    }
    precede_drivers_exit_handlers();
  };
  try {
    perform(task, true, request_.timeout);
  } catch (const Closed&) {
    // A retry that the program's exit has cut short does not count.
    if (!failed_ && !started_ && earlier_stall_) store_.store(Stall::in_program, earlier_stall_);
    throw;
  }
  if (!started_.exchange(true) && earlier_stall_) store_.forget(Stall::in_program);
  return kernel_set;
}

void WatchedDevice::run(const gpu::Job& job, const gpu::SharedKernelSet& kernel_set, Index memory_limit, double seconds,
                        fallback::ThreadPools::Spinners spinners) {
  perform([=, this] { device_->run(job, kernel_set, std::min<Index>(budget_, memory_limit)); }, false,
          request_.timeout + seconds, &spinners);
}

void WatchedDevice::perform(std::function<void()> task, bool starting, double seconds,
                            fallback::ThreadPools::Spinners* spinners) {
  const std::lock_guard lock(turn_);
  if (failed_) throw Closed();
  static std::mutex starts;  // drivers change the whole process as they start, so devices take turns
  const auto alone = starting ? std::unique_lock(starts) : std::unique_lock<std::mutex>();
  try {
    if (!thread_) {
      begun_ = true;
      leave_driver_files_to_helper();
      precede_drivers_exit_handlers();
      const auto release_memory = [this] {
        const DriverInUse in_use;
        if (may_use_driver() && !failed_ && device_) device_->release_memory();
      };
      thread_ = std::make_unique<gpu::DeviceThread>(release_memory, idle_time);
    }
    std::optional<DriverSideEffects> side_effects;
    std::function<void()> meanwhile;
    if (starting) {
      side_effects.emplace(devices_.driver_files, devices_.driver_variables);
      meanwhile = [&] {
        precede_drivers_exit_handlers();
        side_effects->restore_handlers();
      };
    }
    std::function<void()> guarded = [run = std::move(task)] {
      const DriverInUse in_use;
      throw_if_exiting();
      run();
    };
    spinners != nullptr ? thread_->start(std::move(guarded), *spinners, device_->copier())
                        : thread_->start(std::move(guarded));
    if (thread_->wait(Seconds(seconds), meanwhile)) return;
    if (starting) {
      const std::string cause = fmt::format("the driver did not start within {:g} s (HOIST_START_TIMEOUT)", seconds);
      // Only this is remembered: any other failure costs the next run little, and may not recur.
      remember_stall({cause, Failure::Kind::timeout});
      give_up(cause);
    } else {
      device_->abandon();
      give_up(fmt::format("it did not finish a call within {:.3g} s", seconds));
    }
  } catch (const gpu::OutOfMemory&) {
    throw;
  } catch (const gpu::Declined&) {
    throw;
  } catch (const Closed&) {
    throw;
  } catch (const std::bad_alloc&) {
    give_up("the host is out of memory");
  } catch (const std::exception& error) {
    give_up(error.what());
  }
  throw Closed();
}

void WatchedDevice::give_up(std::string_view cause) {
  failed_ = true;
  stop_holding_up_exit();
  if (!gpu::is_list(request_.device)) return warn("giving up the device, and continuing on the CPU: ", cause);
  warn("giving up one of the devices, and continuing on the others or the CPU: ", cause);
}

}  // namespace hoist::dispatch
