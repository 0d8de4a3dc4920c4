hoist_add_test(library SOURCES catalogue.cpp exports.cpp settings.cpp xerbla.cpp LIBRARIES hoist_test_checks hoist_dispatch
  SHARDS 2)
target_compile_definitions(test_library PRIVATE HOIST_SOURCE_DIRECTORY="${PROJECT_SOURCE_DIR}")
# Like Octave and R, this program has a xerbla_ of its own for the libraries to find. It also has a dscal_.
target_link_options(test_library PRIVATE LINKER:--export-dynamic-symbol=xerbla_,--export-dynamic-symbol=dscal_)
