add_library(hoist_supervisor STATIC host_load.cpp large_products.cpp refinement.cpp self_test.cpp speeds.cpp supervisor.cpp
  timings.cpp worker.cpp worker_process.cpp)
target_link_libraries(hoist_supervisor PUBLIC hoist_dispatch hoist_trials)

# The library finds it by this place. Its C++ runtime is its own, since it starts in any application's environment.
add_executable(hoist_helper main.cpp)
target_link_libraries(hoist_helper PRIVATE hoist_supervisor)
target_link_options(hoist_helper PRIVATE -static-libstdc++ LINKER:--exclude-libs,ALL)
set_target_properties(hoist_helper PROPERTIES OUTPUT_NAME hoist-helper
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/hoist)
install(TARGETS hoist_helper RUNTIME DESTINATION lib/hoist)
add_dependencies(hoist hoist_helper)
