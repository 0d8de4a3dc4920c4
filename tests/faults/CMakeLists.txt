# A program that links this finds it before the OpenCL loader. So does one that has it in LD_PRELOAD.
add_library(opencl_interposer SHARED interposer.cpp)
target_link_libraries(opencl_interposer PRIVATE -Wl,--no-as-needed OpenCL::OpenCL ${CMAKE_DL_LIBS})
set_target_properties(opencl_interposer PROPERTIES CXX_VISIBILITY_PRESET default)

hoist_add_test(faults SOURCES failures.cpp LIBRARIES hoist_test_checks opencl_interposer SHARDS 4 TIMEOUT 3600)
hoist_add_test(device_memory SOURCES device_memory.cpp unlogged.cpp LIBRARIES hoist_test_checks opencl_interposer
  LABELS portable SHARDS 2)
