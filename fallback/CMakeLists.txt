add_library(hoist_fallback STATIC imports.cpp library.cpp loaded_files.cpp warning.cpp)
target_link_libraries(hoist_fallback PUBLIC fmt::fmt-header-only ${CMAKE_DL_LIBS})
