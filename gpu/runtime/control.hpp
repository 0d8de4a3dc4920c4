// The words through which a job's kernels abort it and wait for each other; kernels/control.cl is the other side.
//
// Each launch that may abort gets a number, and the abort word keeps the lowest that did. A download looks only at
// launches before its own, so where a job stops does not depend on timing.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "gpu/runtime/errors.hpp"
#include "gpu/runtime/opencl.hpp"
#include "gpu/runtime/tuning.hpp"

namespace hoist::gpu {

class Control {
 public:
  Control(const cl::Context& context, const DeviceInfo& device) {
    // The mailbox of kernels/panel.cl has two sets of four-word messages. A set has 256, and 128 more for each group.
    const std::size_t mailbox_words = (256 + 128 * mailbox_groups(device)) * 2 * 4;
    std::vector<cl_uint> words(initial_words_.size() + mailbox_words);
    std::ranges::copy(initial_words_, words.begin());
    buffer_ =
        cl::Buffer(context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, words.size() * sizeof(cl_uint), words.data());
  }

  const cl::Buffer& buffer() const { return buffer_; }
  cl_uint next_abortable_launch() { return ++abortable_launches_; }
  cl_uint abortable_launches() const { return abortable_launches_; }
  // The first of `count` stamps that no message in the mailbox bears.
  cl_uint new_stamps(cl_uint count) { return (last_stamp_ += count) - count + 1; }

  // Throws if the abort word, as downloaded, names one of the first `launches`. A wait that times out writes 0.
  static void check(cl_uint abort_word, cl_uint launches) {
    if (abort_word == 0) throw Declined(Declined::Cause::barrier_timeout);
    if (abort_word <= launches) throw Declined(Declined::Cause::non_finite);
  }

  // Makes this ready for another job. The blocking write is rare, since a job that ends well has not aborted.
  void reset(const cl::CommandQueue& queue, bool job_ended_well) {
    if (abortable_launches_ > 0 && !job_ended_well) {
      queue.enqueueWriteBuffer(buffer_, CL_TRUE, 0, sizeof initial_words_, initial_words_.data());
    }
    abortable_launches_ = 0;
  }

 private:
  std::array<cl_uint, 64> initial_words_{~cl_uint{0}};
  cl::Buffer buffer_;
  cl_uint abortable_launches_ = 0;
  cl_uint last_stamp_ = 0;
};

}  // namespace hoist::gpu
