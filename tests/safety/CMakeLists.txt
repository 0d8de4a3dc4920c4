add_library(saboteur SHARED saboteur.cpp)
target_link_libraries(saboteur PRIVATE -Wl,--no-as-needed OpenCL::OpenCL ${CMAKE_DL_LIBS})
set_target_properties(saboteur PROPERTIES CXX_VISIBILITY_PRESET default)

# Objects, since the children that it defines are only named at run time.
add_library(hoist_test_rig OBJECT rig.cpp)
target_link_libraries(hoist_test_rig PUBLIC hoist_test_support hoist_dispatch)

hoist_add_test(start_up SOURCES bad_drivers.cpp cache.cpp first_run.cpp routing.cpp LIBRARIES hoist_test_rig
  DEPENDS saboteur hoist_command narrow_plug_in wide_plug_in SHARDS 2)
# The helper pauses while no core is idle, so another test beside these can hold them up for minutes.
set_tests_properties(start_up.1 start_up.2 PROPERTIES RUN_SERIAL ON)
hoist_add_test(passing_trouble SOURCES passing_trouble.cpp LIBRARIES hoist_test_rig DEPENDS saboteur hoist_command SHARDS 2)
hoist_add_test(side_effects SOURCES side_effects.cpp LIBRARIES hoist_test_rig DEPENDS saboteur LABELS portable)
hoist_add_test(host_memory SOURCES failed_allocations.cpp host_memory.cpp
  LIBRARIES hoist_test_rig hoist_test_checks opencl_interposer DEPENDS saboteur LABELS full TIMEOUT 3600)
hoist_add_test(oclgrind SOURCES oclgrind.cpp oclgrind_shim.cpp LIBRARIES hoist_supervisor LABELS full TIMEOUT 7200)

enable_language(Fortran)
add_executable(trapping_fortran ../programs/classic.f)
target_compile_options(trapping_fortran PRIVATE -ffpe-trap=invalid,zero,overflow)
target_link_libraries(trapping_fortran PRIVATE hoist)
hoist_add_test_data(interrupted.m interrupted.R interrupted.py)
hoist_add_test(hosts SOURCES hosts.cpp LIBRARIES hoist_test_rig DEPENDS trapping_fortran)

# Each builds the project again, in a folder of its own.
if(NOT CMAKE_CXX_FLAGS MATCHES sanitize)
  foreach(kind thread address)
    add_test(NAME ${kind}_sanitizer COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/sanitize ${kind} ${PROJECT_BINARY_DIR})
    set_tests_properties(${kind}_sanitizer PROPERTIES TIMEOUT 7200 LABELS full)
  endforeach()
endif()
