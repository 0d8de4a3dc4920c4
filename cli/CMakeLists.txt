find_package(CLI11 REQUIRED)

add_executable(hoist_command
  bench/bench.cpp bench/chart.cpp bench/contender.cpp
  system/child.cpp system/paths.cpp system/progress.cpp
  trials/arena.cpp trials/blas.cpp trials/fortran_call.cpp trials/linear_map.cpp trials/matrix.cpp trials/parallel.cpp
  trials/qr.cpp trials/runner.cpp trials/selection.cpp trials/solvers.cpp trials/spectral.cpp trials/trial.cpp
  call_log.cpp check.cpp json.cpp main.cpp run.cpp summary.cpp text.cpp)
add_dependencies(hoist_command hoist)
target_compile_definitions(hoist_command PRIVATE HOIST_VERSION="${PROJECT_VERSION}")
set_target_properties(hoist_command PROPERTIES OUTPUT_NAME hoist)
target_link_libraries(hoist_command PRIVATE
  CLI11::CLI11 fmt::fmt-header-only nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})
# Optimising the argument parser and the JSON writer would double the build's time and gain nothing.
set_source_files_properties(main.cpp json.cpp PROPERTIES COMPILE_OPTIONS -O0)
install(TARGETS hoist_command RUNTIME DESTINATION bin)

add_subdirectory(packaging)
