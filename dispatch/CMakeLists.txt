file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(hoist_dispatch STATIC ${sources})
target_link_libraries(hoist_dispatch PUBLIC hoist_gpu)
