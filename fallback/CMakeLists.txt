file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(hoist_fallback STATIC ${sources})
target_link_libraries(hoist_fallback PUBLIC hoist_base ${CMAKE_DL_LIBS})
