add_library(faulty_library MODULE faulty_library.cpp)
add_library(faulty_driver MODULE faulty_driver.cpp)
target_link_libraries(faulty_driver PRIVATE ${CMAKE_DL_LIBS})

hoist_add_test(cli SOURCES bench.cpp device.cpp run.cpp summary.cpp DEPENDS hoist_command faulty_library faulty_driver)
target_compile_definitions(test_cli PRIVATE
  HOIST_VERSION="${PROJECT_VERSION}" HOIST_SOURCE_DIRECTORY="${PROJECT_SOURCE_DIR}")
