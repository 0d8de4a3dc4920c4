hoist_add_test(blas SOURCES emulation.cpp level2.cpp memory.cpp regressions.cpp shapes.cpp single_precision.cpp values.cpp
  LIBRARIES hoist_test_checks LABELS portable SHARDS 4)
