// A driver that misbehaves as $SABOTAGE says. It is preloaded, so unlike tests/faults/interposer.cpp it also reaches
// hoist-helper. With $SABOTAGE_TRACE it appends "helper|application step" to that file for each step of starting.
#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/times.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <string>

#include "tests/support/interposing.hpp"

namespace {

std::string process() {
  return std::strcmp(program_invocation_short_name, "hoist-helper") == 0 ? "helper" : "application";
}

// $SABOTAGE has words such as "compiler-hangs", which "helper:" or "application:" limits to one process.
bool asked(const std::string& fault) {
  const char* value = std::getenv("SABOTAGE");
  const std::string words = std::string(" ") + (value != nullptr ? value : "") + ' ';
  return words.contains(' ' + fault + ' ') || words.contains(' ' + process() + ':' + fault + ' ');
}

// As `kill` does from outside. The driver's own thread blocks signals.
void terminate() {
  kill(getpid(), SIGTERM);
  sleep(1);
}

void reach(const std::string& step) {
  if (const char* path = std::getenv("SABOTAGE_TRACE")) {
    if (std::FILE* trace = std::fopen(path, "ae")) {
      std::fprintf(trace, "%s %s%s\n", process().c_str(), step.c_str(),
                   sched_getscheduler(0) == SCHED_IDLE ? " idle" : "");
      std::fclose(trace);
    }
  }
  if (asked(step + "-dawdles")) usleep(300'000);
  if (asked(step + "-crashes")) std::abort();
  if (asked(step + "-terminated")) terminate();
  while (asked(step + "-hangs")) pause();
}

// Keeps a core busy, until this process has been stopped and resumed.
void spin_until_resumed() {
  static volatile std::sig_atomic_t was_resumed = 0;
  std::signal(SIGCONT, [](int) { was_resumed = 1; });
  while (was_resumed == 0) sched_yield();
  reach("resumed");
}

// Stops the helper with all its processes, and leaves its number in the empty file $SUSPEND_ONCE.
void suspend_once() {
  const char* path = std::getenv("SUSPEND_ONCE");
  std::FILE* file = path != nullptr ? std::fopen(path, "ae") : nullptr;
  if (file == nullptr) return;
  const bool is_first = std::ftell(file) == 0;
  if (is_first) std::fprintf(file, "%d\n", getpgrp());
  std::fclose(file);
  if (is_first) kill(0, SIGSTOP);
}

__attribute__((constructor)) void look_for_driver_file() {
  const char* file = std::getenv("DRIVER_FILE");
  for (int held = 0; file != nullptr && process() == "helper" && held < 64; ++held) {
    std::error_code closed;
    if (std::filesystem::equivalent("/proc/self/fd/" + std::to_string(held), file, closed)) reach("holding");
  }
}

template <class Value>
cl_int answer(const Value& value, void* to, size_t* size) {
  if (to != nullptr) std::memcpy(to, &value, sizeof value);
  if (size != nullptr) *size = sizeof value;
  return CL_SUCCESS;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

cl_int clGetPlatformIDs(cl_uint room, cl_platform_id* platforms, cl_uint* count) {
  if (platforms == nullptr) reach("listing");
  return REAL(clGetPlatformIDs)(room, platforms, count);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info property, size_t room, void* value, size_t* size) {
  const cl_device_fp_config flushing = CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST;
  if (property == CL_DEVICE_EXTENSIONS && asked("no-double")) return answer("", value, size);
  if (property == CL_DEVICE_SINGLE_FP_CONFIG && asked("no-subnormals")) return answer(flushing, value, size);
  if (property == CL_DEVICE_MAX_WORK_GROUP_SIZE && asked("small-groups")) return answer(size_t{32}, value, size);
  if (property == CL_DEVICE_TYPE && asked("claims-gpu")) return answer(cl_device_type{CL_DEVICE_TYPE_GPU}, value, size);
  if (property == CL_DRIVER_VERSION && asked("new-driver")) return answer("99", value, size);
  if (asked("claims-tensor-cores")) {
    if (property == CL_DEVICE_EXTENSIONS) return answer("cl_khr_fp64 cl_nv_device_attribute_query", value, size);
    if (property == CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) return answer(cl_uint{9}, value, size);
    if (property == CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV) return answer(cl_uint{0}, value, size);
  }
  return REAL(clGetDeviceInfo)(device, property, room, value, size);
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device, cl_command_queue_properties properties,
                                      cl_int* error) {
  if (!asked("busy")) return REAL(clCreateCommandQueue)(context, device, properties, error);
  *error = CL_DEVICE_NOT_AVAILABLE;
  return nullptr;
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint, const char** texts, const size_t*, cl_int* error) {
  reach("compiler");
  suspend_once();
  if (asked("compiler-spins")) spin_until_resumed();
  std::string source = texts[0];
  const bool is_cholesky = source.contains("KERNEL cholesky");
  if (asked("compiler-fails")) source = "#error sabotaged\n";
  if (asked("double-cholesky-fails") && is_cholesky) source += "\n#if IS_DOUBLE\n#error sabotaged\n#endif\n";
  if (asked("claims-tensor-cores")) source = "#if INLINE_PTX\n#error no PTX\n#else\n" + source + "\n#endif\n";
  const char* text = source.c_str();
  return REAL(clCreateProgramWithSource)(context, 1, &text, nullptr, error);
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                      void(CL_CALLBACK* notify)(cl_program, void*), void* data) {
  reach("loading");
  if (asked("compiler-starved")) return CL_BUILD_PROGRAM_FAILURE;  // with nothing in its log
  if (asked("large-groups-terminated") && std::strstr(options, "-DGROUP=16 ") == nullptr) terminate();
  return REAL(clBuildProgram)(program, count, devices, options, notify, data);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
                              const size_t* global, const size_t* local, cl_uint waits, const cl_event* wait_list,
                              cl_event* event) {
  while (asked("launch-hangs")) pause();
  if (asked("small-groups") && local[0] > 32) return CL_INVALID_WORK_GROUP_SIZE;
  if (asked("idle-kernels")) return clEnqueueMarkerWithWaitList(queue, waits, wait_list, event);
  if (asked("endless-kernels")) {
    cl_context context = nullptr;
    clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(void*), &context, nullptr);
    cl_event never = clCreateUserEvent(context, nullptr);
    return clEnqueueMarkerWithWaitList(queue, 1, &never, event);
  }
  return REAL(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, global, local, waits, wait_list, event);
}

// Only the abort word is read by itself, and a wait that times out leaves 0 there.
cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
                           void* to, cl_uint waits, const cl_event* wait_list, cl_event* event) {
  if (size != sizeof(cl_uint) || !asked("barrier-times-out")) {
    return REAL(clEnqueueReadBuffer)(queue, buffer, blocking, offset, size, to, waits, wait_list, event);
  }
  std::memset(to, 0, size);
  return clEnqueueMarkerWithWaitList(queue, waits, wait_list, event);
}

// On a quiet host the idle time of every core keeps pace with the clock, and on a busy one it runs backwards, which
// outweighs the time that the helper has had itself.
int open(const char* path, int flags, ...) {
  std::va_list more;
  va_start(more, flags);
  const mode_t mode = va_arg(more, mode_t);
  va_end(more);
  if (std::strcmp(path, "/proc/stat") != 0 || !(asked("quiet-host") || asked("busy-host")))
    return REAL(open)(path, flags, mode);
  const int file = memfd_create("stat", MFD_CLOEXEC);
  tms unused{};
  for (int core = 0; core < CPU_SETSIZE; ++core)
    dprintf(file, "cpu%d 0 0 0 %ld 0 0 0 0\n", core, (asked("quiet-host") ? 1 : -2) * times(&unused));
  lseek(file, 0, SEEK_SET);
  return file;
}

// $DRIVER_FILE passes for a device file of NVIDIA's.
ssize_t readlink(const char* link, char* path, size_t room) noexcept {
  const ssize_t length = REAL(readlink)(link, path, room);
  const char* file = std::getenv("DRIVER_FILE");
  const bool is_drivers =
      file != nullptr && length > 0 && std::strncmp(path, file, length) == 0 && std::strlen(file) == size_t(length);
  return is_drivers ? std::snprintf(path, room, "/dev/nvidia0") : length;
}

// Hoist's files take their places by this call.
int renameat(int from_folder, const char* from, int to_folder, const char* to) noexcept {
  if (!asked("full-disk")) return REAL(renameat)(from_folder, from, to_folder, to);
  errno = ENOSPC;
  return -1;
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
