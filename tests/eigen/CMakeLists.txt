add_library(hoist_test_spectral STATIC drivers.cpp gallery.cpp)
target_link_libraries(hoist_test_spectral PUBLIC hoist_test_checks)

hoist_add_test(eigen SOURCES generalized.cpp graded.cpp hermitian.cpp jacobi.cpp minimum_norm.cpp non_finite_input.cpp refusals.cpp svd.cpp
  LIBRARIES hoist_test_spectral LABELS portable SHARDS 2)
hoist_add_test(eigen_faults SOURCES faults.cpp LIBRARIES hoist_test_spectral hoist_test_schur opencl_interposer LABELS full)
