find_package(CLI11 REQUIRED)

add_executable(hoist_command
  bench/bench.cpp bench/chart.cpp bench/contender.cpp
  device/doctor.cpp device/drivers.cpp device/machine.cpp device/tune.cpp
  system/paths.cpp system/progress.cpp runner.cpp
  call_log.cpp check.cpp json.cpp main.cpp run.cpp summary.cpp)
add_dependencies(hoist_command hoist)
target_compile_definitions(hoist_command PRIVATE HOIST_VERSION="${PROJECT_VERSION}")
set_target_properties(hoist_command PROPERTIES OUTPUT_NAME hoist)
target_link_libraries(hoist_command PRIVATE
  hoist_trials CLI11::CLI11 nlohmann_json::nlohmann_json)
# The system's C++ runtime, or an environment's, may be older than the compiler.
target_link_options(hoist_command PRIVATE -static-libstdc++ LINKER:--exclude-libs,ALL)
# Optimising the argument parser and the JSON writer would double the build's time and gain nothing.
set_source_files_properties(main.cpp json.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)
install(TARGETS hoist_command RUNTIME DESTINATION bin)

add_subdirectory(packaging)
