#include "gpu/runtime/device.hpp"

#include "gpu/runtime/job_resources.hpp"
#include "gpu/runtime/transfer_engine.hpp"

namespace hoist::gpu {

void translating_errors(const std::function<void()>& action) {
  try {
    action();
  } catch (const cl::Error& error) {
    throw DeviceFailure(describe(error));
  }
}

// What all jobs share, and the queues and control words that each borrows in turn.
struct Device::State {
  State(const DeviceInfo& device, std::shared_ptr<Copier> copier)
      : info(device),
        context(*device.handle),
        main_queue(context, *device.handle),
        side_queue(context, *device.handle),
        programs(context, device),
        pool(context, device.largest_allocation),
        control(context, info),
        transfers(context, *device.handle, std::move(copier)) {}

  LoadedKernels& kernels_of(const SharedKernelSet& set) {
    return kernels.try_emplace(set, programs, set).first->second;
  }

  DeviceInfo info;
  cl::Context context;
  cl::CommandQueue main_queue;
  cl::CommandQueue side_queue;
  Programs programs;
  std::map<SharedKernelSet, LoadedKernels> kernels;
  MemoryPool pool;
  Control control;
  TransferEngine transfers;
  Index barrier_timeouts = 0;
  Index jobs_without_barriers = 0;  // that are still to come
  std::atomic<bool> abandoned = false;
  // Made beforehand, since abandoning must not fail.
  const std::exception_ptr given_up = std::make_exception_ptr(DeviceFailure("the device was given up"));
};

class Device::RunningJob {
 public:
  RunningJob(State& device, const SharedKernelSet& kernel_set, Index budget)
      : device_(device),
        resources_{device.info,
                   device.kernels_of(kernel_set),
                   device.control,
                   {device.pool, budget},
                   device.jobs_without_barriers == 0},
        main_(device.main_queue, resources_),
        side_(device.side_queue, resources_) {}

  void run(const Job& job) {
    try {
      Session session(main_, side_, resources_, device_.transfers);
      job(session);
      device_.transfers.finish();
    } catch (...) {
      device_.transfers.stop(std::current_exception());
      throw;
    }
  }

  // Leaves the device ready for another job.
  void end(bool ended_well) {
    device_.transfers.copier().rest();
    main_.finish();
    side_.finish();
    if (!ended_well) device_.transfers.restart();
    resources_.control.reset(device_.main_queue, ended_well);
    resources_.memory.release_all();
  }

  Index peak_bytes() const { return resources_.memory.peak(); }

 private:
  State& device_;
  JobResources resources_;
  Stream main_;
  Stream side_;
};

Device::Device(const DeviceInfo& info, std::shared_ptr<Copier> copier) {
  translating_errors([&] { state_ = std::make_unique<State>(info, std::move(copier)); });
}

Device::~Device() = default;

const DeviceInfo& Device::info() const { return state_->info; }

std::string Device::compile(std::string_view program, Precision precision, const Tuning& tuning) {
  return state_->programs.compile(program, precision, tuning);
}

void Device::load(const SharedKernelSet& kernel_set, const ProgramName& name) {
  translating_errors([&] { state_->kernels_of(kernel_set).program(name); });
}

void Device::run(const Job& job, const SharedKernelSet& kernel_set, Index budget) {
  if (state_->abandoned) std::rethrow_exception(state_->given_up);
  translating_errors([&] {
    RunningJob running(*state_, kernel_set, budget);
    if (state_->jobs_without_barriers > 0) --state_->jobs_without_barriers;
    try {
      running.run(job);
    } catch (const cl::Error& error) {
      // Drivers allocate at first use, so this can come from any command.
      if (error.err() != CL_MEM_OBJECT_ALLOCATION_FAILURE) throw;
      running.end(false);
      state_->pool.clear();
      throw OutOfMemory(std::max<Index>(running.peak_bytes(), 1));
    } catch (const OutOfMemory&) {
      running.end(false);
      throw;
    } catch (const Declined& declined) {
      // Another process may have held part of the device for a moment, or may hold it for good. So barriers are tried
      // again at once after the first time-out, and after 15, 255, ... jobs following each further one.
      if (declined.cause == Declined::Cause::barrier_timeout) {
        state_->jobs_without_barriers = (Index{1} << std::min<Index>(4 * state_->barrier_timeouts++, 16)) - 1;
      }
      running.end(false);
      throw;
    }
    running.end(true);
  });
}

void Device::abandon() {
  state_->abandoned = true;
  state_->transfers.stop(state_->given_up);
}

Copier& Device::copier() { return state_->transfers.copier(); }

double Device::link_bytes() {
  double bytes = 0;
  translating_errors([&] { bytes = state_->transfers.link_bytes(); });
  return bytes;
}

void Device::release_memory() { state_->pool.clear(); }

}  // namespace hoist::gpu
