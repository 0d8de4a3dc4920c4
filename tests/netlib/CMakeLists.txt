# Debian's libblas-test and liblapack-test. scripts/pack-tests replaces these links with the files.
set(netlib /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE})
file(MAKE_DIRECTORY ${HOIST_TEST_DIRECTORY}/netlib)
foreach(p s d c z)
  foreach(file blas/xblat2${p} blas/xblat3${p} blas/x${p}cblat3 blas/${p}blat2.in blas/${p}blat3.in blas/${p}in3
      lapack/xlintst${p} lapack/${p}test.in lapack/xeigtst${p} lapack/sep.in lapack/svd.in
      lapack/nep.in lapack/${p}ed.in lapack/${p}ec.in lapack/${p}sg.in)
    cmake_path(GET file FILENAME name)
    file(CREATE_LINK ${netlib}/${file} ${HOIST_TEST_DIRECTORY}/netlib/${name} SYMBOLIC)
  endforeach()
endforeach()

add_library(row_major_flag SHARED row_major_flag.cpp)

hoist_add_test(netlib SOURCES netlib.cpp DEPENDS row_major_flag LABELS portable SHARDS 4 TIMEOUT 14400)
