hoist_add_test(blas SOURCES emulation.cpp level2.cpp memory.cpp regressions.cpp shapes.cpp single_precision.cpp values.cpp
  LIBRARIES hoist_test_checks LABELS portable SHARDS 4)

foreach(suite blas lapack)
  add_test(NAME emulated_${suite} COMMAND test_${suite} _d _z)
  set_tests_properties(emulated_${suite} PROPERTIES ENVIRONMENT HOIST_KERNELS=int8
    ENVIRONMENT_MODIFICATION HOIST_TEST_FULL=unset: LABELS full TIMEOUT 7200)
endforeach()
