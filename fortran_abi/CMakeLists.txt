include(exports.cmake)

add_library(hoist_entry_points OBJECT control.cpp entry_point.cpp meter.cpp target.cpp)
target_link_libraries(hoist_entry_points PUBLIC hoist_dispatch)

# A library with OpenBLAS's exports. Its C++ runtime is its own and hidden, so preloading it changes no application's.
function(add_hoist_library name openblas wide)
  math(EXPR wheel_names "1 - ${wide}")
  write_exports(${openblas} ${CMAKE_CURRENT_BINARY_DIR}/${name} ${wheel_names})
  add_library(${name} SHARED binding.cpp trampolines.S)
  target_include_directories(${name} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name})
  target_compile_definitions(${name} PRIVATE WIDE_INTEGERS=${wide} WHEEL_NAMES=${wheel_names})
  target_link_libraries(${name} PRIVATE hoist_entry_points)
  set(version_script ${CMAKE_CURRENT_BINARY_DIR}/${name}/exports.map)
  target_link_options(${name} PRIVATE -static-libstdc++
    LINKER:--version-script=${version_script},--entry=hoist_control,-z,nodelete,-z,defs)
  set_target_properties(${name} PROPERTIES SOVERSION 0 LINK_DEPENDS ${version_script})
  install(TARGETS ${name} LIBRARY DESTINATION lib)
endfunction()

find_library(HOIST_OPENBLAS NAMES libopenblas.so.0 openblas REQUIRED DOC "The OpenBLAS whose exports Hoist repeats")
add_hoist_library(hoist ${HOIST_OPENBLAS} 0)
find_library(HOIST_OPENBLAS64 NAMES libopenblas64.so.0 DOC "OpenBLAS with 64-bit integers, for libhoist64")
if(HOIST_OPENBLAS64)
  add_hoist_library(hoist64 ${HOIST_OPENBLAS64} 1)
endif()

# The providers are empty: Hoist comes first among their dependencies, and OpenBLAS has whatever else is asked for.
file(CONFIGURE OUTPUT empty.c CONTENT "typedef int empty_file;\n")
# Through a symbolic link $ORIGIN is the link's folder, so they also have the full path, which installing rewrites.
string(REPEAT / 1024 room_for_prefix)
foreach(provider blas lapack)
  add_library(hoist_${provider} SHARED ${CMAKE_CURRENT_BINARY_DIR}/empty.c)
  target_link_libraries(hoist_${provider} PRIVATE -Wl,--no-as-needed hoist ${HOIST_OPENBLAS})
  set_target_properties(hoist_${provider} PROPERTIES OUTPUT_NAME ${provider} SOVERSION 3
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/hoist
    BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN/..:${CMAKE_LIBRARY_OUTPUT_DIRECTORY}${room_for_prefix}")
  install(TARGETS hoist_${provider} LIBRARY DESTINATION lib/hoist)
  install(CODE "get_filename_component(prefix \"\${CMAKE_INSTALL_PREFIX}\" ABSOLUTE)
    file(RPATH_SET FILE \"\$ENV{DESTDIR}\${prefix}/lib/hoist/lib${provider}.so.3\" NEW_RPATH \"\$ORIGIN/..:\${prefix}/lib\")")
endforeach()

configure_file(hoist.jl ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/hoist/hoist.jl COPYONLY)
install(FILES hoist.jl DESTINATION lib/hoist)

add_library(hoist_xerbla STATIC xerbla.c)
set_target_properties(hoist_xerbla PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
install(TARGETS hoist_xerbla ARCHIVE DESTINATION lib)

configure_file(hoist.pc.in ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/pkgconfig/hoist.pc @ONLY)
install(FILES ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/pkgconfig/hoist.pc DESTINATION lib/pkgconfig)
