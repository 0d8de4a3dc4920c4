#include "dispatch/driver.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include "dispatch/guest.hpp"
#include "dispatch/log.hpp"
#include "fallback/warning.hpp"
#include "gpu/streaming/blas_jobs.hpp"

namespace hoist::dispatch {
namespace {

using Seconds = std::chrono::duration<double>;

// After this long without a call, the device's memory goes back to the driver.
constexpr Seconds idle_time{3};

Index budget_of(const gpu::DeviceInfo& device, const Request& request, Index sharing_ranks) {
  const Index share = device.memory / 8 * 7 / sharing_ranks;
  return request.memory > 0 ? std::min(share, request.memory) : share;
}

void throw_if_exiting() {
  if (!may_use_driver()) throw Driver::Closed();
}

void remember(const Store& store, const Failure& failure) {
  try {
    store.give_up(failure);
  } catch (const std::system_error&) {
    // The next run finds out for itself.
  }
}

// Squares a matrix of small whole numbers, which every precision does exactly.
void check_small_product(gpu::Device& device, const gpu::SharedKit& kit, Precision precision, Index budget) {
  constexpr Index n = 9;
  const auto entry = [&](Index i, Index j) { return Scalar(i - 2 * j, is_complex(precision) ? i * j % 5 : 0); };
  std::vector<std::byte> memory(2 * n * n * size_of(precision));
  const HostView both = HostView::column_major(memory.data(), precision, n, 2 * n, n);
  const HostView a = both.col_block({0, n});
  const HostView c = both.col_block({n, 2 * n});
  for (Index at = 0; at < n * n; ++at) store_scalar(precision, entry(at % n, at / n), address_of(a, at));
  Index written = 0;
  device.run([&](gpu::Session& session) { run_job(session, Product{1, a, a, 0, c}, &written); }, kit, budget);
  for (Index at = 0; at < n * n; ++at) {
    Scalar sum = 0;
    for (Index k = 0; k < n; ++k) sum += entry(at % n, k) * entry(k, at / n);
    if (load_scalar(precision, address_of(c, at)) != sum) throw gpu::DeviceFailure("its kernels give wrong answers");
  }
}

}  // namespace

Driver::Driver(const Survey& survey, const Store& store, const Request& request, Index sharing_ranks)
    : survey_(survey),
      store_(store),
      request_(request),
      sharing_ranks_(sharing_ranks),
      budget_(budget_of(store.device(), request, sharing_ranks)) {}

void Driver::map_libraries() {
  if (mapped_.exchange(true)) return;
  const auto task = [this] {
    for (const std::string& file : survey_.entry_files) dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL);
    precede_drivers_exit_handlers();
  };
  perform(task, true, request_.timeout);
}

void Driver::open() {
  const gpu::DeviceInfo& surveyed = store_.device();
  std::vector<gpu::DeviceInfo> devices;
  gpu::translating_errors([&] { devices = gpu::list_devices(surveyed.platform); });
  precede_drivers_exit_handlers();
  if (surveyed.ordinal >= std::ssize(devices) || identity_of(devices[surveyed.ordinal]) != identity_of(surveyed)) {
    forget_survey();
    throw gpu::DeviceFailure("it or its driver has changed since it was tested; the next run will test it again");
  }
  throw_if_exiting();
  budget_ = budget_of(devices[surveyed.ordinal], request_, sharing_ranks_);
  device_ = std::make_unique<gpu::Device>(devices[surveyed.ordinal], request_.cpu.copy_threads);
}

gpu::SharedKit Driver::load(Precision precision, const Verdict& verdict, std::vector<std::string> binaries) {
  auto binary = [names = verdict.programs, codes = std::move(binaries)](const gpu::ProgramName& name) mutable {
    const auto tested = std::ranges::find(names, name);
    if (tested == names.end()) throw gpu::Declined(gpu::Declined::Cause::untested_kernel);
    return codes[tested - names.begin()];
  };
  auto kit = std::make_shared<const gpu::Kit>(gpu::Kit{verdict.tunings, std::move(binary)});
  const auto task = [this, kit, precision, names = verdict.programs] {
    if (!device_) open();
    for (const gpu::ProgramName& name : names) {
      throw_if_exiting();
      device_->load(kit, name);
    }
    const std::pair trial{precision, kit->tuning(precision)};
    if (std::ranges::count(tried_, trial) == 0) {
      check_small_product(*device_, kit, precision, std::max<Index>(budget_, 1 << 20));
      if (tried_.empty()) log_device(store_.device().name, trial.second.tensor);
      tried_.push_back(trial);
    }
    precede_drivers_exit_handlers();
  };
  perform(task, true, request_.timeout);
  return kit;
}

void Driver::run(const gpu::Job& job, const gpu::SharedKit& kit, Index memory_limit, double seconds) {
  perform([=, this] { device_->run(job, kit, std::min<Index>(budget_, memory_limit)); }, false,
          request_.timeout + seconds);
}

void Driver::perform(std::function<void()> task, bool starting, double seconds) {
  const std::lock_guard lock(turn_);
  if (failed_) throw Closed();
  try {
    if (!thread_) {
      precede_drivers_exit_handlers();
      const auto release_memory = [this] {
        const DriverInUse in_use;
        if (may_use_driver() && !failed_ && device_) device_->release_memory();
      };
      thread_ = std::make_unique<gpu::DeviceThread>(release_memory, idle_time);
    }
    std::optional<Housekeeper> housekeeper;
    std::function<void()> meanwhile;
    if (starting) {
      housekeeper.emplace(survey_.driver_files, survey_.driver_variables);
      meanwhile = [&] {
        precede_drivers_exit_handlers();
        housekeeper->restore_handlers();
      };
    }
    thread_->start([run = std::move(task)] {
      const DriverInUse in_use;
      throw_if_exiting();
      run();
    });
    if (thread_->wait(Seconds(seconds), meanwhile)) return;
    if (starting) {
      const std::string cause = fmt::format("the driver did not start within {:g} s (HOIST_START_TIMEOUT)", seconds);
      // Only this is remembered: any other failure costs the next run little, and may not recur.
      remember(store_, {cause, seconds});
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

void Driver::give_up(std::string_view cause) {
  failed_ = true;
  stop_holding_up_exit();
  warn("giving up the device, and continuing on the CPU: ", cause);
}

}  // namespace hoist::dispatch
