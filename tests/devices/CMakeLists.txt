hoist_add_test(devices SOURCES several.cpp LIBRARIES hoist_test_checks opencl_interposer LABELS portable)
