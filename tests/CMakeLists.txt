# Test programs and their data stand beside lib/ and bin/, and find them by relative paths, so the tree can be moved.
set(HOIST_TEST_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${HOIST_TEST_DIRECTORY})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${HOIST_TEST_DIRECTORY})

# hoist_add_test(NAME SOURCES file... [LIBRARIES target...] [DEPENDS target...] [LABELS label...] [TIMEOUT seconds]
#                [SHARDS count])
# Builds test-bin/test_NAME from CMocka cases and registers it, as SHARDS tests that can run side by side.
# The label `full` keeps a test for `scripts/test --full`. The label `portable` puts it in `scripts/pack-tests`.
function(hoist_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "TIMEOUT;SHARDS" "SOURCES;LIBRARIES;DEPENDS;LABELS")
  add_executable(test_${name} ${test_SOURCES})
  target_link_libraries(test_${name} PRIVATE hoist_test_main ${test_LIBRARIES})
  target_compile_options(test_${name} PRIVATE -Og)  # the judges, which need the speed, are in libraries
  if(NOT OpenMP::OpenMP_CXX IN_LIST test_LIBRARIES)
    hoist_precompile(test_${name})
  endif()
  add_dependencies(test_${name} hoist ${test_DEPENDS})
  if(portable IN_LIST test_LABELS)
    set_property(GLOBAL APPEND PROPERTY HOIST_PORTABLE_TESTS test_${name})
  endif()
  if(NOT test_TIMEOUT)
    set(test_TIMEOUT 600)
  endif()
  set(tests ${name})
  if(test_SHARDS)
    set(tests)
    foreach(shard RANGE 1 ${test_SHARDS})
      add_test(NAME ${name}.${shard} COMMAND test_${name} --shard ${shard}/${test_SHARDS})
      list(APPEND tests ${name}.${shard})
    endforeach()
  else()
    add_test(NAME ${name} COMMAND test_${name})
  endif()
  set_tests_properties(${tests} PROPERTIES LABELS "${test_LABELS}" TIMEOUT ${test_TIMEOUT})
endfunction()

# Copies files to test-bin/, where test_file() finds them.
function(hoist_add_test_data)
  foreach(file ${ARGN})
    configure_file(${file} ${HOIST_TEST_DIRECTORY}/${file} COPYONLY)
  endforeach()
endfunction()

add_subdirectory(support)
file(GLOB suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
list(TRANSFORM suites REPLACE /CMakeLists.txt "")
list(REMOVE_ITEM suites support)
foreach(suite ${suites})
  add_subdirectory(${suite})
endforeach()

hoist_precompile(hoist_test_support hoist_test_checks hoist_test_spectral hoist_test_schur)

get_property(portable_tests GLOBAL PROPERTY HOIST_PORTABLE_TESTS)
list(JOIN portable_tests "\n" portable_tests)
file(WRITE ${HOIST_TEST_DIRECTORY}/portable.txt "${portable_tests}\n")
