find_package(CLI11 REQUIRED)

# What the command shares with hoist-helper.
add_library(hoist_trials STATIC
  trials/arena.cpp trials/blas.cpp trials/fortran_call.cpp trials/linear_map.cpp trials/matrix.cpp trials/parallel.cpp
  trials/condition.cpp trials/qr.cpp trials/selection.cpp trials/solvers.cpp trials/spectral.cpp trials/trial.cpp system/child.cpp text.cpp)
target_link_libraries(hoist_trials PUBLIC fmt::fmt-header-only Threads::Threads)
add_subdirectory(helper)

add_executable(hoist_command
  bench/bench.cpp bench/chart.cpp bench/contender.cpp
  device/doctor.cpp device/drivers.cpp device/machine.cpp device/tune.cpp
  system/paths.cpp system/progress.cpp trials/runner.cpp
  call_log.cpp check.cpp json.cpp main.cpp run.cpp summary.cpp)
add_dependencies(hoist_command hoist)
target_compile_definitions(hoist_command PRIVATE HOIST_VERSION="${PROJECT_VERSION}")
set_target_properties(hoist_command PROPERTIES OUTPUT_NAME hoist)
target_link_libraries(hoist_command PRIVATE
  hoist_examiner CLI11::CLI11 nlohmann_json::nlohmann_json)
# Optimising the argument parser and the JSON writer would double the build's time and gain nothing.
set_source_files_properties(main.cpp json.cpp PROPERTIES COMPILE_OPTIONS -O0)
install(TARGETS hoist_command RUNTIME DESTINATION bin)

add_subdirectory(packaging)
