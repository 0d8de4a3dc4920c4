hoist_add_test(lapack SOURCES cholesky.cpp lapacke.cpp lu.cpp qr.cpp shapes.cpp whole.cpp
  LIBRARIES hoist_test_checks LABELS portable SHARDS 4)
