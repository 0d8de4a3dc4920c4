cmake_minimum_required(VERSION 4.4)
project(hoist VERSION 0.2.0 DESCRIPTION "Drop-in BLAS and LAPACK that runs large calls on an OpenCL GPU" LANGUAGES C CXX ASM)
# Cross compilers, with which the Arm port is tested, are a release behind.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16 AND NOT CMAKE_CROSSCOMPILING)
  message(FATAL_ERROR "Hoist needs GCC 16 or later, and ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}. "
    "Name another with CC and CXX, in a new build folder.")
endif()

if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux OR NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|aarch64)$")
  message(FATAL_ERROR "Hoist needs Linux on x86-64 or 64-bit Arm, and this is ${CMAKE_SYSTEM_NAME} on ${CMAKE_SYSTEM_PROCESSOR}.")
endif()

option(HOIST_BUILD_TESTS "Build the tests and benchmarks, which need CMocka and gfortran" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_C_STANDARD 23)
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)  # there are none, and looking reads each file twice
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The build tree has the layout of an installed one, so the tests and the demo run what users get.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers>")
include_directories(${PROJECT_SOURCE_DIR})

find_package(Threads REQUIRED)
find_package(OpenCL REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

# Parsing the standard library would take a third of the build's time.
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_library(hoist_standard_headers OBJECT ${PROJECT_BINARY_DIR}/empty.cpp)
target_precompile_headers(hoist_standard_headers PRIVATE <algorithm> <array> <atomic> <chrono> <cmath> <complex>
  <filesystem> <functional> <list> <map> <memory> <mutex> <numeric> <optional> <span> <string> <thread> <vector>)
function(hoist_precompile)
  foreach(target ${ARGN})
    target_precompile_headers(${target} REUSE_FROM hoist_standard_headers)
    # An executable would get -fPIE, which does not go with them.
    set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
    target_compile_options(${target} PRIVATE -fPIC)
  endforeach()
endfunction()

foreach(layer base fallback kernels gpu dispatch fortran_abi trials helper cli)
  add_subdirectory(${layer})
endforeach()
hoist_precompile(hoist_base hoist_fallback hoist_gpu hoist_dispatch hoist_trials hoist_supervisor hoist_command)

if(SKBUILD)
  add_subdirectory(python)
endif()

if(HOIST_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
