file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(hoist_trials STATIC ${sources})
target_link_libraries(hoist_trials PUBLIC hoist_dispatch)
