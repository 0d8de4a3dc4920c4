// An in-order queue of kernels. Device algorithms are written against this, and never wait for the host.
#pragma once

#include <functional>
#include <initializer_list>
#include <memory>
#include <vector>

#include "gpu/runtime/tuning.hpp"
#include "gpu/view.hpp"

namespace cl {
class CommandQueue;
class Event;
}  // namespace cl

namespace hoist::gpu {

class Stream;
class JobMemory;
struct JobResources;

// A point in a queue. An empty one has always passed.
using Event = std::shared_ptr<cl::Event>;

struct Kernel {
  const char* program;  // kernels/<program>.cl
  const char* name;
};

// Work-groups in each dimension. Every group has Tuning::group_size work-items, all in the first dimension.
struct Grid {
  Index x = 1;
  Index y = 1;
  Index z = 1;
};

// Stands for the CONTROL parameters of kernels/control.cl.
struct ControlWords {
  bool may_abort = true;  // later downloads must then look at the abort word
};

// A kernel argument. On the other side an integer is a `long`, a Scalar a `T` and a view a MATRIX().
struct Argument {
  enum class Kind : std::uint8_t { integer, scalar, matrix, buffer, control };

  Argument(Index value) : kind(Kind::integer), integer(value) {}
  Argument(int value) : Argument(Index{value}) {}
  Argument(bool value) : Argument(Index{value ? 1 : 0}) {}
  Argument(Scalar value) : kind(Kind::scalar), scalar(value) {}
  Argument(const DeviceView& view) : kind(Kind::matrix), layout(&view), buffer(view.memory) {}
  Argument(cl::Buffer* memory) : kind(Kind::buffer), buffer(memory) {}
  Argument(ControlWords words) : kind(Kind::control), integer(words.may_abort ? 1 : 0) {}

  Kind kind;
  Index integer = 0;
  Scalar scalar;
  const Layout* layout = nullptr;
  cl::Buffer* buffer = nullptr;
};

// A dense column-major matrix of undefined entries for one stream's use. It may go out of scope as soon as the last
// kernel that uses it is enqueued.
class Scratch : public DeviceView {
 public:
  Scratch(Stream& stream, Precision type, Index row_count, Index col_count);
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

 private:
  JobMemory& owner_;
};

class Stream {
 public:
  Stream(const cl::CommandQueue& queue, JobResources& job) : queue_(&queue), job_(job) {}

  // An empty grid launches nothing.
  void launch(Kernel kernel, Precision precision, Grid grid, std::initializer_list<Argument> arguments);

  // The point after everything enqueued so far.
  Event mark();
  // What is enqueued from now on starts after `event`. The host does not wait.
  void wait(const Event& event);
  // The host waits until the stream is idle.
  void finish();
  // The seconds that the kernels of `action` take by the device's own clock, which a busy host does not disturb.
  double time_kernels(const std::function<void()>& action);

  const Tuning& tuning(Precision precision) const;
  const DeviceInfo& device() const;
  // The most that one step of an algorithm should hold in Scratch.
  Index scratch_limit() const;
  // How many work-groups of one kernel may wait for each other: 1 unless they are known to run at the same time.
  Index concurrent_groups(Precision precision) const;
  // The same for groups that wait for messages (kernels/message.cl).
  Index messaging_groups(Precision precision) const {
    return device().moves_16_bytes_whole() ? concurrent_groups(precision) : 1;
  }
  // Whether kernels are to abort at any Inf or NaN that they multiply. In complex arithmetic even a product with 1
  // turns an Inf into a NaN, and only the CPU library knows where it forms one.
  bool watches_factors(Precision precision) const;
  // The first of `count` fresh stamps for the messages of kernels/panel.cl. Only the main stream sends any.
  Index new_stamps(Index count);

  // GEMM leaves this many compute units idle, so that kernels on the other stream start at once.
  Index spared_units = 0;
  Index usable_units() const { return std::max<Index>(device().compute_units - spared_units, 1); }
  // For a kernel whose groups share out any number of tiles.
  Index groups_for(Index tiles) const { return spared_units > 0 ? std::min(tiles, usable_units()) : tiles; }

 private:
  friend class Scratch;

  const cl::CommandQueue* queue_;
  std::vector<cl::Event>* timed_kernels_ = nullptr;
  JobResources& job_;
  Event last_mark_;  // while nothing has been enqueued after it
  bool idle_ = true;
};

}  // namespace hoist::gpu
