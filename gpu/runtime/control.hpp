// The words through which kernels raise an alarm and wait for each other; kernels/control.cl is the other side.
//
// Each launch that may raise an alarm gets a number, and the alarm word keeps the lowest that did. A download looks
// only at launches before its own, so where a job stops does not depend on timing.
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
    // Two sets of letters of 4 words (kernels/panel.cl): 256, and 128 more for each group.
    const std::size_t mailbox_words = (256 + 128 * mailbox_groups(device)) * 2 * 4;
    std::vector<cl_uint> words(quiet_.size() + mailbox_words);
    std::ranges::copy(quiet_, words.begin());
    buffer_ =
        cl::Buffer(context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, words.size() * sizeof(cl_uint), words.data());
  }

  const cl::Buffer& buffer() const { return buffer_; }
  cl_uint arm() { return ++armed_; }
  cl_uint armed() const { return armed_; }
  // The first of `count` stamps that no letter in the mailbox bears.
  cl_uint new_stamps(cl_uint count) { return (last_stamp_ += count) - count + 1; }

  // Throws if the alarm word, as downloaded, names one of the first `launches`.
  static void check(cl_uint alarm, cl_uint launches) {
    if (alarm == 0) throw Declined(Declined::Cause::groups_apart);
    if (alarm <= launches) throw Declined(Declined::Cause::non_finite);
  }

  // Between jobs. The blocking write is rare: a job that ends well has raised no alarm.
  void reset(const cl::CommandQueue& queue, bool job_ended_well) {
    if (armed_ > 0 && !job_ended_well) queue.enqueueWriteBuffer(buffer_, CL_TRUE, 0, sizeof quiet_, quiet_.data());
    armed_ = 0;
  }

  bool groups_meet = true;  // until a barrier across work-groups has timed out

 private:
  std::array<cl_uint, 64> quiet_{~cl_uint{0}};
  cl::Buffer buffer_;
  cl_uint armed_ = 0;
  cl_uint last_stamp_ = 0;
};

}  // namespace hoist::gpu
