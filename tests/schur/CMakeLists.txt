add_library(hoist_test_schur STATIC drivers.cpp gallery.cpp)
target_link_libraries(hoist_test_schur PUBLIC hoist_test_checks)

hoist_add_test(schur SOURCES eigenproblems.cpp hard_input.cpp parts.cpp pencils.cpp sorting.cpp
  LIBRARIES hoist_test_schur LABELS portable SHARDS 2)
