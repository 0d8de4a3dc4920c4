hoist_add_test(lapack SOURCES cholesky.cpp lapacke.cpp lu.cpp non_finite.cpp qr.cpp shapes.cpp whole.cpp
  LIBRARIES hoist_test_checks LABELS portable SHARDS 4)
