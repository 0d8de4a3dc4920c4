find_library(CMOCKA_LIBRARY cmocka REQUIRED)

add_library(hoist_test_support STATIC
  accuracy.cpp call.cpp dense.cpp files.cpp log.cpp matrix.cpp precision.cpp process.cpp test.cpp)
target_link_libraries(hoist_test_support PUBLIC ${CMOCKA_LIBRARY} ${CMAKE_DL_LIBS} Threads::Threads)

add_library(hoist_test_main STATIC main.cpp)
target_link_libraries(hoist_test_main PUBLIC hoist_test_support)
