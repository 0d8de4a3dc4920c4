#include "gpu/runtime/stream.hpp"

#include <bit>
#include <utility>

#include "gpu/runtime/backoff.hpp"
#include "gpu/runtime/job_resources.hpp"

namespace hoist::gpu {

Scratch::Scratch(Stream& stream, Precision type, Index row_count, Index col_count)
    : DeviceView(column_major(nullptr, type, row_count, col_count, std::max<Index>(row_count, 1))),
      owner_(stream.job_.memory) {
  // An algorithm asks for ever smaller pieces as it goes. Powers of two let a few buffers serve them all.
  const auto power = static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(bytes())));
  memory = owner_.acquire(power <= stream.scratch_limit() ? power : bytes(), &stream);
}

Scratch::~Scratch() { owner_.release(memory); }

const DeviceInfo& Stream::device() const { return job_.device; }

void Stream::launch(Kernel kernel, Precision precision, Grid grid, std::initializer_list<Argument> arguments) {
  if (grid.x <= 0 || grid.y <= 0 || grid.z <= 0) return;
  // Otherwise the crash of an earlier kernel would be blamed on this program's compilation.
  cl::Kernel& compiled = job_.kernels.kernel(kernel.program, kernel.name, precision, [this] { finish(); });
  cl_uint position = 0;
  for (const Argument& argument : arguments) {
    switch (argument.kind) {
      case Argument::Kind::integer:
        compiled.setArg(position++, argument.integer);
        break;
      case Argument::Kind::scalar: {
        std::array<double, 2> value{};
        store_scalar(precision, argument.scalar, value.data());
        compiled.setArg(position++, size_of(precision), value.data());
        break;
      }
      case Argument::Kind::matrix:
        compiled.setArg(position++, *argument.buffer);
        compiled.setArg(position++, sizeof(Layout), argument.layout);
        break;
      case Argument::Kind::buffer:
        compiled.setArg(position++, *argument.buffer);
        break;
      case Argument::Kind::control:
        compiled.setArg(position++, job_.control.buffer());
        compiled.setArg(position++, argument.integer != 0 ? job_.control.next_abortable_launch() : cl_uint{0});
        break;
    }
  }
  const auto group = static_cast<std::size_t>(tuning(precision).group_size);
  idle_ = false;
  last_mark_.reset();
  queue_->enqueueNDRangeKernel(compiled, cl::NullRange, cl::NDRange(grid.x * group, grid.y, grid.z),
                               cl::NDRange(group, 1, 1), nullptr,
                               timed_kernels_ != nullptr ? &timed_kernels_->emplace_back() : nullptr);
}

Event Stream::mark() {
  if (idle_ || last_mark_) return last_mark_;
  auto event = std::make_shared<cl::Event>();
  queue_->enqueueMarkerWithWaitList(nullptr, event.get());
  queue_->flush();
  return last_mark_ = event;
}

void Stream::wait(const Event& event) {
  if (!event || event == last_mark_) return;
  const std::vector<cl::Event> events{*event};
  idle_ = false;
  last_mark_.reset();
  queue_->enqueueBarrierWithWaitList(&events);
}

void Stream::finish() {
  if (const Event end = mark()) {
    for (const Backoff backoff; !has_completed(*end);) backoff.pause();
  }
  idle_ = true;
  last_mark_.reset();
}

double Stream::time_kernels(const std::function<void()>& action) {
  finish();
  const cl::CommandQueue profiled = profiling_queue_beside(*queue_);
  std::vector<cl::Event> kernels;
  const cl::CommandQueue* usual = std::exchange(queue_, &profiled);
  timed_kernels_ = &kernels;
  const auto restore = [&](Stream*) { queue_ = usual, timed_kernels_ = nullptr; };
  const std::unique_ptr<Stream, decltype(restore)> guard(this, restore);
  action();
  finish();
  double seconds = 0;
  for (const cl::Event& kernel : kernels) seconds += seconds_of(kernel);
  return seconds;
}

const Tuning& Stream::tuning(Precision precision) const { return job_.kernels.tuning(precision); }

Index Stream::scratch_limit() const {
  return std::min({job_.memory.budget() / 16, job_.memory.largest_allocation(), Index{4} << 30});
}

bool Stream::watches_factors(Precision precision) const { return is_complex(precision) && !job_.scans_uploads; }

Index Stream::new_stamps(Index count) { return job_.control.new_stamps(static_cast<cl_uint>(count)); }

Index Stream::concurrent_groups(Precision precision) const {
  return tuning(precision).groups_can_wait && job_.trusts_grid_barriers ? device().compute_units : 1;
}

}  // namespace hoist::gpu
