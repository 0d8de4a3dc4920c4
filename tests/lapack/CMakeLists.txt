hoist_add_test(lapack SOURCES cholesky.cpp indefinite.cpp lapacke.cpp lu.cpp norms.cpp qr.cpp shapes.cpp whole.cpp
  LIBRARIES hoist_test_checks LABELS portable SHARDS 4)
