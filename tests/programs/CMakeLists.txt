enable_language(Fortran)

# Relinked with -lhoist alone, in place of -llapack -lblas.
add_executable(relinked_fortran classic.f)
target_link_directories(relinked_fortran PRIVATE ${PROJECT_BINARY_DIR}/lib)
target_link_libraries(relinked_fortran PRIVATE -lhoist)
target_compile_options(relinked_fortran PRIVATE -Wall $<$<BOOL:${CMAKE_COMPILE_WARNING_AS_ERROR}>:-Werror>)
add_dependencies(relinked_fortran hoist)

hoist_add_test_data(non_finite.m non_finite.py session.m session.R session.py)
hoist_add_test(programs SOURCES programs.cpp DEPENDS relinked_fortran)
