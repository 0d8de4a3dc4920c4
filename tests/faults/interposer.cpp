#include "tests/faults/interposer.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <utility>

#include "tests/support/interposing.hpp"

namespace hoist::test::opencl {
namespace {

struct Buffer {
  std::size_t bytes;
  bool backed;
  int references = 1;
};

struct State {
  std::mutex mutex;
  Fault fault;
  std::string faulty_function;  // a copy, since the calls of a device that was given up may come after main()
  int counted = 0;
  bool struck = false;
  std::map<cl_event, cl_int> failed_events;
  std::set<cl_event> unpolled_events;
  std::map<cl_mem, Buffer> buffers;
  std::size_t memory_limit = SIZE_MAX;
  bool refuse_at_first_use = false;
  bool launch_lacks_memory = false;
  std::map<cl_device_info, cl_ulong> properties;
  bool awaits_second_context = false;
  std::set<cl_context> launching_contexts;
  Usage usage{};

  cl_int count(const char* function) {
    if (std::strstr(function, faulty_function.c_str()) == nullptr || counted++ != fault.position) return CL_SUCCESS;
    struck = true;
    return fault.error;
  }
  bool device_is_dead() const { return struck && fault.only_in_status; }
  bool lacks_memory(cl_mem memory) const {
    const auto found = buffers.find(memory);
    return found != buffers.end() && !found->second.backed;
  }
};

// Holds the lock while it lives. The state is never destroyed, since Hoist's threads outlive main().
class Locked {
 public:
  State* operator->() const { return &state(); }

 private:
  static State& state() {
    static State& only = *new State;
    return only;
  }
  std::lock_guard<std::mutex> lock_{state().mutex};
};

cl_int fault_of(const char* function) {
  const Locked state;
  return state->fault.only_in_status ? CL_SUCCESS : state->count(function);
}

struct Command {
  const char* function;
  cl_command_queue queue;
  cl_uint waits;
  const cl_event* wait_list;
  cl_event* event;
  cl_mem memory = nullptr;
  std::size_t bytes = 0;
  void* destination = nullptr;  // of a read
};

template <typename Enqueue>
cl_int submit(const Command& command, Enqueue enqueue) {
  cl_int hidden_error = CL_SUCCESS;
  {
    const Locked state;
    const bool is_launch = std::strcmp(command.function, "clEnqueueNDRangeKernel") == 0;
    if (is_launch ? std::exchange(state->launch_lacks_memory, false) : state->lacks_memory(command.memory)) {
      ++state->usage.refused_allocations;
      return CL_MEM_OBJECT_ALLOCATION_FAILURE;
    }
    const cl_int error = state->count(command.function);
    if (state->device_is_dead()) {
      hidden_error = state->fault.error;
    } else if (error != CL_SUCCESS) {
      return error;
    }
    (command.destination != nullptr ? state->usage.downloaded_bytes : state->usage.uploaded_bytes) += command.bytes;
  }
  if (hidden_error != CL_SUCCESS && command.destination != nullptr)
    std::memset(command.destination, 0x7f, command.bytes);
  const cl_int result =
      hidden_error == CL_SUCCESS
          ? enqueue()
          : REAL(clEnqueueMarkerWithWaitList)(command.queue, command.waits, command.wait_list, command.event);
  if (result == CL_SUCCESS && command.event != nullptr) {
    const Locked state;
    state->unpolled_events.insert(*command.event);
    state->failed_events.erase(*command.event);  // handles are reused
    if (hidden_error != CL_SUCCESS) state->failed_events[*command.event] = hidden_error;
  }
  return result;
}

void meet_other_context(cl_command_queue queue) {
  if (!Locked()->awaits_second_context) return;
  cl_context context = nullptr;
  clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, nullptr);
  Locked()->launching_contexts.insert(context);
  for (int waited = 0; !has_seen_two_contexts() && waited < 60'000; ++waited) usleep(1000);
  Locked()->awaits_second_context = false;
}

std::size_t volume(const std::size_t* region) { return region[0] * region[1] * region[2]; }

void change_references(cl_mem memory, int change) {
  const Locked state;
  const auto found = state->buffers.find(memory);
  if (found == state->buffers.end() || (found->second.references += change) > 0) return;
  if (found->second.backed) state->usage.device_bytes -= found->second.bytes;
  state->buffers.erase(found);
}

}  // namespace

void await_second_context() { Locked()->awaits_second_context = true; }

bool has_seen_two_contexts() { return Locked()->launching_contexts.size() > 1; }

void inject(const Fault& fault) {
  const Locked state;
  state->fault = fault;
  state->faulty_function = fault.function;
  state->counted = 0;
  state->struck = false;
}

int calls_counted() { return Locked()->counted; }

bool fault_has_struck() { return Locked()->struck; }

void limit_memory(std::size_t bytes, bool at_first_use) {
  const Locked state;
  state->memory_limit = bytes;
  state->refuse_at_first_use = at_first_use;
}

void override_device_property(unsigned property, std::size_t value) { Locked()->properties[property] = value; }

Usage usage() { return Locked()->usage; }

// The parameters keep short names, and not those of the OpenCL headers.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info property, size_t size, void* value, size_t* size_out) {
  const cl_int result = REAL(clGetDeviceInfo)(device, property, size, value, size_out);
  const Locked state;
  const auto found = state->properties.find(property);
  if (found != state->properties.end() && value != nullptr) std::memcpy(value, &found->second, sizeof(cl_ulong));
  return result;
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host, cl_int* error_out) {
  const bool pinned = (flags & CL_MEM_ALLOC_HOST_PTR) != 0;
  cl_int error = fault_of(__func__);
  const Locked state;
  const bool backed = pinned || state->usage.device_bytes + size <= state->memory_limit;
  if (!backed && !state->refuse_at_first_use) {
    ++state->usage.refused_allocations;
    error = CL_MEM_OBJECT_ALLOCATION_FAILURE;
  }
  cl_mem memory = error == CL_SUCCESS ? REAL(clCreateBuffer)(context, flags, size, host, &error) : nullptr;
  if (error_out != nullptr) *error_out = error;
  if (memory == nullptr) return nullptr;
  Usage& used = state->usage;
  if (pinned) {
    used.pinned_bytes += size;
  } else {
    state->buffers[memory] = {size, backed};
    used.device_bytes += backed ? size : 0;
    used.peak_device_bytes = std::max(used.peak_device_bytes, used.device_bytes);
    used.largest_buffer = std::max(used.largest_buffer, size);
  }
  return memory;
}

cl_int clRetainMemObject(cl_mem memory) {
  change_references(memory, 1);
  return REAL(clRetainMemObject)(memory);
}

cl_int clReleaseMemObject(cl_mem memory) {
  change_references(memory, -1);
  return REAL(clReleaseMemObject)(memory);
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
  if (size == sizeof(void*) && value != nullptr) {
    const Locked state;
    state->launch_lacks_memory |= state->lacks_memory(*static_cast<const cl_mem*>(value));
  }
  const cl_int error = index == 0 ? fault_of(__func__) : CL_SUCCESS;
  return error != CL_SUCCESS ? error : REAL(clSetKernelArg)(kernel, index, size, value);
}

cl_int clFlush(cl_command_queue queue) {
  const cl_int error = fault_of(__func__);
  return error != CL_SUCCESS ? error : REAL(clFlush)(queue);
}

cl_int clGetEventInfo(cl_event event, cl_event_info property, size_t size, void* value, size_t* size_out) {
  const bool first_poll = Locked()->unpolled_events.erase(event) > 0;
  if (const cl_int error = first_poll ? fault_of(__func__) : CL_SUCCESS; error != CL_SUCCESS) return error;
  const cl_int result = REAL(clGetEventInfo)(event, property, size, value, size_out);
  auto* status = static_cast<cl_int*>(value);
  if (property == CL_EVENT_COMMAND_EXECUTION_STATUS && status != nullptr && *status == CL_COMPLETE) {
    const Locked state;
    if (state->failed_events.contains(event)) *status = state->failed_events[event];
  }
  return result;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
                              const size_t* global, const size_t* local, cl_uint waits, const cl_event* wait_list,
                              cl_event* event) {
  meet_other_context(queue);
  return submit({__func__, queue, waits, wait_list, event}, [&] {
    return REAL(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, global, local, waits, wait_list, event);
  });
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint waits, const cl_event* wait_list, cl_event* event) {
  return submit({__func__, queue, waits, wait_list, event},
                [&] { return REAL(clEnqueueMarkerWithWaitList)(queue, waits, wait_list, event); });
}

cl_int clEnqueueBarrierWithWaitList(cl_command_queue queue, cl_uint waits, const cl_event* wait_list, cl_event* event) {
  return submit({__func__, queue, waits, wait_list, event},
                [&] { return REAL(clEnqueueBarrierWithWaitList)(queue, waits, wait_list, event); });
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem memory, cl_bool blocking, size_t offset, size_t size,
                            const void* source, cl_uint waits, const cl_event* wait_list, cl_event* event) {
  return submit({__func__, queue, waits, wait_list, event, memory, size}, [&] {
    return REAL(clEnqueueWriteBuffer)(queue, memory, blocking, offset, size, source, waits, wait_list, event);
  });
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem memory, cl_bool blocking, size_t offset, size_t size,
                           void* destination, cl_uint waits, const cl_event* wait_list, cl_event* event) {
  return submit({__func__, queue, waits, wait_list, event, memory, size, destination}, [&] {
    return REAL(clEnqueueReadBuffer)(queue, memory, blocking, offset, size, destination, waits, wait_list, event);
  });
}

cl_int clEnqueueWriteBufferRect(cl_command_queue queue, cl_mem memory, cl_bool blocking, const size_t* origin,
                                const size_t* host_origin, const size_t* region, size_t row_pitch, size_t slice_pitch,
                                size_t host_row_pitch, size_t host_slice_pitch, const void* source, cl_uint waits,
                                const cl_event* wait_list, cl_event* event) {
  return submit({__func__, queue, waits, wait_list, event, memory, volume(region)}, [&] {
    return REAL(clEnqueueWriteBufferRect)(queue, memory, blocking, origin, host_origin, region, row_pitch, slice_pitch,
                                          host_row_pitch, host_slice_pitch, source, waits, wait_list, event);
  });
}

cl_int clEnqueueReadBufferRect(cl_command_queue queue, cl_mem memory, cl_bool blocking, const size_t* origin,
                               const size_t* host_origin, const size_t* region, size_t row_pitch, size_t slice_pitch,
                               size_t host_row_pitch, size_t host_slice_pitch, void* destination, cl_uint waits,
                               const cl_event* wait_list, cl_event* event) {
  return submit({__func__, queue, waits, wait_list, event, memory, volume(region), destination}, [&] {
    return REAL(clEnqueueReadBufferRect)(queue, memory, blocking, origin, host_origin, region, row_pitch, slice_pitch,
                                         host_row_pitch, host_slice_pitch, destination, waits, wait_list, event);
  });
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace hoist::test::opencl
