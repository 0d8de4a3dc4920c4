# They download their drivers and compilers from conda-forge.
hoist_add_test(drivers SOURCES drivers.cpp LIBRARIES hoist_gpu DEPENDS hoist_command LABELS full TIMEOUT 14400)
