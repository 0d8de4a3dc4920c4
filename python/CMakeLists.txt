# The wheel's package is an installed tree. Its run paths lead to its own OpenCL loader, and to scipy-openblas32.
function(add_to_wheel target folder package)
  set_target_properties(${target} PROPERTIES
    INSTALL_RPATH "$ORIGIN/${package}/lib;$ORIGIN/${package}/../scipy_openblas32/lib")
  install(TARGETS ${target}
    RUNTIME DESTINATION hoist/${folder} COMPONENT wheel
    LIBRARY DESTINATION hoist/${folder} COMPONENT wheel NAMELINK_SKIP)
endfunction()
add_to_wheel(hoist lib ..)
add_to_wheel(hoist_command bin ..)
add_to_wheel(hoist_helper lib/hoist ../..)
install(FILES ../fortran_abi/hoist.jl DESTINATION hoist/lib/hoist COMPONENT wheel)

# Containers often have the GPU's driver but no loader.
file(REAL_PATH ${OpenCL_LIBRARY} loader)
install(FILES ${loader} DESTINATION hoist/lib RENAME libOpenCL.so.1 COMPONENT wheel)
install(FILES /usr/share/doc/ocl-icd-libopencl1/copyright DESTINATION ${SKBUILD_METADATA_DIR}/licenses RENAME ocl-icd
  COMPONENT wheel)
