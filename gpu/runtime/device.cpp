#include "gpu/runtime/device.hpp"

#include "gpu/runtime/memory_pool.hpp"
#include "gpu/runtime/programs.hpp"
#include "gpu/runtime/transfer_engine.hpp"

namespace hoist::gpu {

void translating_errors(const std::function<void()>& action) {
  try {
    action();
  } catch (const cl::Error& error) {
    throw DeviceFailure(describe(error));
  }
}

struct Device::State {
  State(const DeviceInfo& device, int copy_threads)
      : info(device),
        context(*device.handle),
        main_queue(context, *device.handle),
        programs(context, device),
        pool(context, device.largest_allocation),
        control(context, info),
        main(main_queue, info, programs, pool, control),
        side(cl::CommandQueue(context, *device.handle), info, programs, pool, control),
        transfers(context, *device.handle, control, copy_threads) {}

  void attempt(const Job& job, Index budget) {
    try {
      pool.begin_job(budget);
      Session session(main, side, pool, transfers);
      job(session);
      transfers.finish();
    } catch (...) {
      transfers.stop(std::current_exception());
      throw;
    }
  }

  void tidy(bool job_ended_well) {
    main.finish();
    side.finish();
    main.spared_units = side.spared_units = 0;
    if (!job_ended_well) transfers.restart();
    control.reset(main_queue, job_ended_well);
    pool.end_job();
  }

  DeviceInfo info;
  cl::Context context;
  cl::CommandQueue main_queue;
  Programs programs;
  MemoryPool pool;
  Control control;
  Stream main;
  Stream side;
  TransferEngine transfers;
  std::atomic<bool> abandoned = false;
  // Made beforehand, since abandoning must not fail.
  const std::exception_ptr given_up = std::make_exception_ptr(DeviceFailure("the device was given up"));
};

Device::Device(const DeviceInfo& info, int copy_threads) {
  translating_errors([&] { state_ = std::make_unique<State>(info, copy_threads); });
}

Device::~Device() = default;

const DeviceInfo& Device::info() const { return state_->info; }

std::string Device::compile(std::string_view program, Precision precision, const Tuning& tuning) {
  return state_->programs.compile(program, precision, tuning);
}

void Device::load(const SharedKit& kit, const ProgramName& name) {
  state_->programs.use(kit);
  translating_errors([&] { state_->programs.program(name); });
}

void Device::run(const Job& job, const SharedKit& kit, Index budget) {
  state_->programs.use(kit);
  if (state_->abandoned) std::rethrow_exception(state_->given_up);
  translating_errors([&] {
    try {
      state_->attempt(job, budget);
    } catch (const cl::Error& error) {
      // Drivers allocate at first use, so this can come from any command.
      if (error.err() != CL_MEM_OBJECT_ALLOCATION_FAILURE) throw;
      state_->tidy(false);
      state_->pool.clear();
      throw OutOfMemory(std::max<Index>(state_->pool.peak(), 1));
    } catch (const OutOfMemory&) {
      state_->tidy(false);
      throw;
    } catch (const Declined& declined) {
      if (declined.cause == Declined::Cause::groups_apart) state_->control.groups_meet = false;
      state_->tidy(false);
      throw;
    }
    state_->tidy(true);
  });
}

void Device::abandon() {
  state_->abandoned = true;
  state_->transfers.stop(state_->given_up);
}

void Device::release_memory() { state_->pool.clear(); }

}  // namespace hoist::gpu
