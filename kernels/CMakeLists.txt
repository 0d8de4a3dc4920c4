# Every .cl file is embedded as text, to be compiled for the device at run time.
file(GLOB kernel_files CONFIGURE_DEPENDS *.cl)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${kernel_files})
set(embedded "")
foreach(file IN LISTS kernel_files)
  get_filename_component(name ${file} NAME)
  file(READ ${file} text)
  string(APPEND embedded "File{\"${name}\", R\"hoist(${text})hoist\"},\n")
endforeach()
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/embedded.new "${embedded}")
configure_file(${CMAKE_CURRENT_BINARY_DIR}/embedded.new embedded.inc COPYONLY)

add_library(hoist_kernels STATIC sources.cpp)
target_include_directories(hoist_kernels PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
