# Each plug-in has a BLAS of its own. That has the number of threads by which the tests know it.
function(add_plug_in name threads integer)
  add_library(${name}_blas SHARED stand_in.cpp)
  add_library(${name}_plug_in MODULE plug_in.cpp)
  target_link_libraries(${name}_plug_in PRIVATE ${name}_blas)
  target_compile_definitions(${name}_blas PUBLIC THREADS=${threads} INTEGER=${integer})
  target_compile_options(${name}_plug_in PRIVATE -O2 ${ARGN})
  set_target_properties(${name}_blas ${name}_plug_in PROPERTIES CXX_VISIBILITY_PRESET default)
endfunction()
add_plug_in(narrow 3 int)
add_plug_in(wide 5 long)
add_plug_in(hardened 7 int -fno-plt)
target_link_options(hardened_plug_in PRIVATE LINKER:-z,now,-z,relro)
add_plug_in(reference 1 int)
target_compile_options(reference_blas PRIVATE -O0)
add_plug_in(pooled 2 int)
target_sources(pooled_blas PRIVATE spinning_pool.cpp)

add_executable(linked_program linked_program.cpp)
target_link_libraries(linked_program PRIVATE narrow_blas)

hoist_add_test(binding SOURCES binding.cpp LIBRARIES hoist_test_rig opencl_interposer
  DEPENDS narrow_plug_in wide_plug_in hardened_plug_in reference_plug_in linked_program saboteur LABELS portable)
find_package(OpenMP REQUIRED COMPONENTS CXX)
hoist_add_test(thread_pools SOURCES thread_pools.cpp LIBRARIES hoist_test_rig OpenMP::OpenMP_CXX
  DEPENDS narrow_plug_in pooled_plug_in saboteur LABELS portable)
hoist_add_test(other_libraries SOURCES other_libraries.cpp DEPENDS hoist_command LABELS full TIMEOUT 1800)
