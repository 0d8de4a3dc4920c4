# Defines hoist::hoist, and hoist::hoist64 if it is installed. Each stands in for both BLAS and LAPACK.
get_filename_component(_hoist_lib "${CMAKE_CURRENT_LIST_DIR}/../.." ABSOLUTE)
foreach(_hoist_name hoist hoist64)
  if(EXISTS "${_hoist_lib}/lib${_hoist_name}.so" AND NOT TARGET hoist::${_hoist_name})
    add_library(hoist::${_hoist_name} SHARED IMPORTED)
    set_target_properties(hoist::${_hoist_name} PROPERTIES
      IMPORTED_LOCATION "${_hoist_lib}/lib${_hoist_name}.so"
      INTERFACE_LINK_LIBRARIES "${_hoist_lib}/libhoist_xerbla.a")
  endif()
endforeach()
unset(_hoist_lib)
