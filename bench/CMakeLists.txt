add_executable(kernel_speed kernel_speed.cpp)
target_link_libraries(kernel_speed PRIVATE hoist_gpu)

add_executable(workload workload.cpp)
target_link_libraries(workload PRIVATE -Wl,--no-as-needed ${HOIST_OPENBLAS} ${CMAKE_DL_LIBS})
set_target_properties(kernel_speed workload PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench-bin)

add_subdirectory(peers)
