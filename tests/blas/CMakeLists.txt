hoist_add_test(blas SOURCES regressions.cpp LABELS portable)
