# Each routine's call and its check, written once for the BLAS, LAPACK and failure suites.
add_library(hoist_test_checks STATIC
  cholesky.cpp lapack.cpp level3.cpp lu.cpp qr.cpp routines.cpp triangular.cpp whole.cpp)
target_link_libraries(hoist_test_checks PUBLIC hoist_test_support)
