// Stands between Hoist and the OpenCL loader, to watch its calls and to make them fail. To cover one more function,
// add it to the end of interposer.cpp.
#pragma once

#include <cstddef>

namespace hoist::test::opencl {

struct Fault {
  // Only calls of functions whose names contain this are counted. Of the calls whose number varies or is large, only
  // the first poll of each event and the first argument of each launch count.
  const char* function = "";
  int position = -1;  // the number of counted calls that succeed first; negative for no fault
  int error = 0;
  // The command is accepted, but from it on the device does nothing, reads deliver garbage, and only the status of
  // events tells. Just the commands that go into a queue are counted.
  bool only_in_status = false;
};

// Replaces the previous fault, and starts counting from zero.
void inject(const Fault& fault);
int calls_counted();
bool fault_has_struck();

// From now on each launch waits, for a minute at most, until launches have come in two contexts.
void await_second_context();
bool has_seen_two_contexts();

// As if another process held the rest of the device. Real drivers often report that only at a buffer's first use.
void limit_memory(std::size_t bytes, bool at_first_use);

// Changes the answer of clGetDeviceInfo for a 64-bit property.
void override_device_property(unsigned property, std::size_t value);

struct Usage {
  std::size_t device_bytes;
  std::size_t peak_device_bytes;
  std::size_t largest_buffer;
  std::size_t pinned_bytes;
  std::size_t uploaded_bytes;
  std::size_t downloaded_bytes;
  int refused_allocations;
};
Usage usage();

}  // namespace hoist::test::opencl
