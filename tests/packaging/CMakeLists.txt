add_library(device_spy MODULE device_spy.cpp)
target_link_libraries(device_spy PRIVATE OpenCL::OpenCL ${CMAKE_DL_LIBS})
hoist_add_test_data(enable.py linear_algebra.py)

add_library(installation STATIC installation.cpp)
target_link_libraries(installation PUBLIC hoist_test_support)
target_compile_definitions(installation PRIVATE HOIST_SOURCE_DIRECTORY="${PROJECT_SOURCE_DIR}")

set(installed hoist_command hoist_blas hoist_lapack hoist_xerbla)
if(TARGET hoist64)
  list(APPEND installed hoist64)
endif()
hoist_add_test(packaging SOURCES install.cpp manual.cpp LIBRARIES installation DEPENDS ${installed} device_spy)
hoist_add_test(wheels SOURCES wheels.cpp LIBRARIES installation DEPENDS hoist_command)
hoist_add_test(clone SOURCES clone.cpp LIBRARIES installation LABELS full TIMEOUT 3000)

hoist_add_test(conda SOURCES conda.cpp LIBRARIES installation DEPENDS ${installed} LABELS full TIMEOUT 1800)
