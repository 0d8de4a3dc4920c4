file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(hoist_gpu STATIC ${sources})
target_link_libraries(hoist_gpu PUBLIC hoist_fallback hoist_kernels OpenCL::OpenCL Threads::Threads)
