# Writes symbols.inc and exports.map into `folder`: every BLAS, CBLAS and LAPACK function that `openblas` exports, and
# its control of the threads. trampolines.S adds the wheels' names from the catalogue.
function(write_exports openblas folder)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${openblas})
  execute_process(COMMAND ${CMAKE_NM} --dynamic --defined-only ${openblas} OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL " [TW] (cblas_[a-z0-9_]+|[a-z][a-z0-9_]*_)\n" names "${listing}")
  list(TRANSFORM names REPLACE " [TW] |\n" "")
  list(FILTER names EXCLUDE REGEX "^(xerbla_$|cblas_xerbla$|openblas_|goto|blas_thread)")
  list(APPEND names openblas_get_num_threads openblas_get_num_threads_ openblas_set_num_threads openblas_set_num_threads_)

  list(JOIN names "\ntrampoline " trampolines)
  list(JOIN names ";\n" globals)
  file(CONFIGURE OUTPUT ${folder}/symbols.inc CONTENT "trampoline ${trampolines}\n")
  file(CONFIGURE OUTPUT ${folder}/exports.map CONTENT "{\nglobal:\n${globals};\nscipy_*;\nlocal: *;\n};\n")
endfunction()
