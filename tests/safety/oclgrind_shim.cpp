// Makes Oclgrind usable from Hoist. Every argument of these functions is a word, so one signature serves them all.
#include <dlfcn.h>

#include <cstdint>
#include <cstdlib>
#include <mutex>

namespace {

using Word = std::intptr_t;
constexpr Word pinned_flag = 1 << 4;  // CL_MEM_ALLOC_HOST_PTR

// Oclgrind is not thread-safe. It runs commands within these calls, so none waits for another thread.
std::recursive_mutex turn;

template <class... Words>
Word forward(const char* name, Words... words) {
  const std::lock_guard lock(turn);
  return reinterpret_cast<Word (*)(Words...)>(dlsym(RTLD_NEXT, name))(words...);
}

}  // namespace

#define IN_TURN(name)                                                                                                  \
  extern "C" Word name(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j, Word k, Word l, \
                       Word m, Word n) {                                                                               \
    return forward(#name, a, b, c, d, e, f, g, h, i, j, k, l, m, n);                                                   \
  }

IN_TURN(clEnqueueNDRangeKernel)
IN_TURN(clEnqueueMarkerWithWaitList)
IN_TURN(clEnqueueBarrierWithWaitList)
IN_TURN(clEnqueueReadBuffer)
IN_TURN(clEnqueueReadBufferRect)
IN_TURN(clEnqueueWriteBuffer)
IN_TURN(clEnqueueWriteBufferRect)
IN_TURN(clFlush)
IN_TURN(clFinish)
IN_TURN(clGetEventInfo)
IN_TURN(clRetainEvent)
IN_TURN(clReleaseEvent)
IN_TURN(clRetainMemObject)
IN_TURN(clReleaseMemObject)
IN_TURN(clBuildProgram)
IN_TURN(clCreateKernel)
IN_TURN(clSetKernelArg)

// After each launch the race detector goes over every byte of every buffer. No kernel sees the pinned ones, which are
// by far the largest, so ordinary memory stands in for them.
extern "C" Word clCreateBuffer(Word context, Word flags, Word size, Word host, Word error) {
  return forward(__func__, context, flags, (flags & pinned_flag) != 0 ? Word{1} : size, host, error);
}

extern "C" void* clEnqueueMapBuffer(Word, Word, Word, Word, Word, Word size, Word, Word, Word, std::int32_t* error) {
  *error = 0;
  return std::malloc(size);
}

extern "C" std::int32_t clEnqueueUnmapMemObject(Word, Word, void* memory) {
  std::free(memory);
  return 0;
}
