#include "tests/packaging/installation.hpp"

namespace hoist::test {
namespace {

TEST(installed_tree_runs_from_a_path_with_spaces) {
  const std::string script = R"(
    cp -a "$1" 'my programs'
    'my programs/bin/hoist' run /usr/bin/python3 -c 'import numpy; numpy.eye(9) @ numpy.ones((9, 9)); print(open("/proc/self/maps").read())')";
  const Outcome outcome = expect_success(shell(script, {installed_prefix()}, forced()));
  expect_routes(outcome.err, "dgemm");
  expect_text(outcome.out, {"my programs/lib/libhoist.so"});
}

TEST(a_provider_may_be_reached_through_a_symbolic_link) {
  const std::string script = R"(
    cmake --install "$1" --prefix installed
    for tree in "$1" "$PWD/installed"; do
      ln -sf "$tree"/lib/hoist/lib{blas,lapack}.so.3 .
      LD_LIBRARY_PATH=$PWD /usr/bin/python3 -c 'import numpy; numpy.linalg.inv(numpy.eye(9))'
    done
    readelf --dynamic libblas.so.3 | grep -F "[\$ORIGIN/..:$PWD/installed/lib]")";
  const Outcome outcome = expect_success(shell(script, {tree_file("")}, forced()));
  expect_routes(outcome.err, "dgesv");
  CHECK(logged_calls(outcome.err, "dgesv").size() == 2, "%s", outcome.err.c_str());
}

TEST(installed_tree_has_a_man_page_and_a_licence) {
  const Outcome outcome = expect_success(shell(
      R"(man --warnings -l "$1/share/man/man1/hoist.1"; cat "$1/share/doc/hoist/copyright")", {installed_prefix()}));
  expect_text(outcome.out, {"hoist bench", "BSD 3-Clause"});
  CHECK(outcome.err.empty(), "%s", outcome.err.c_str());
}

// Builds and runs the Fortran page's example as a CMake project.
void expect_cmake_project_uses_device(const std::string& linking, const std::string& configure) {
  const std::string script = manual_blocks("fortran.md")[0] + R"(
    unset LIBRARY_PATH LD_LIBRARY_PATH
    printf '%s\n' 'cmake_minimum_required(VERSION 3.22)' 'project(user Fortran)' 'add_executable(solve solve.f90)' "$1" > CMakeLists.txt
  )" + configure + "\ncmake --build build\nbuild/solve";
  expect_routes(expect_success(shell(script, {linking}, using_prefix(installed_prefix()))).err, "dgesv");
}

TEST(cmake_finds_the_package) {
  expect_cmake_project_uses_device(manual_blocks("install.md", "cmake")[0], "cmake -S . -B build");
}

TEST(cmake_finds_the_package_with_wide_integers) {
  expect_cmake_project_uses_device("find_package(hoist 0.1 REQUIRED)\ntarget_link_libraries(solve hoist::hoist64)",
                                   "cmake -S . -B build -DCMAKE_Fortran_FLAGS=-fdefault-integer-8");
}

TEST(cmake_takes_hoist_for_blas_and_lapack) {
  expect_cmake_project_uses_device("find_package(LAPACK REQUIRED)\ntarget_link_libraries(solve LAPACK::LAPACK)",
                                   manual_blocks("install.md")[0]);
}

// The package is really installed, in a mount namespace whose changes to the system's folders vanish with it.
TEST(debian_package_becomes_the_system_blas_until_it_is_removed) {
  const std::string inside = R"sh(
    mkdir layers
    mount -t tmpfs layers layers
    for folder in usr etc var; do
      mkdir layers/$folder layers/$folder.work
      mount -t overlay overlay -o lowerdir=/$folder,upperdir=layers/$folder,workdir=layers/$folder.work /$folder
    done
    providers() { readlink -f /usr/lib/*/libblas.so.3 /usr/lib/*/liblapack.so.3 | grep -E '/(hoist|openblas.*)/'; }
    before=$(providers)
    dpkg --install hoist_*.deb
    dpkg --install hoist_*.deb
    octave --eval 'disp(["Octave: " version("-blas")]); single(rand(9)) * single(rand(9));'
    Rscript -e 'cat("R:", sessionInfo()$BLAS, La_version(), "\n"); x <- solve(diag(9) + 1)'
    /usr/bin/hoist bench zgemm --sizes 9
    dpkg --remove hoist
    test "$(providers)" = "$before"
    test ! -e /usr/lib/hoist
    octave --eval 'complex(single(rand(9)), 1) * complex(single(rand(9)), 1);')sh";
  const std::string script = R"(
    cpack --config "$1/CPackConfig.cmake" -B .
    dpkg-deb --field hoist_*.deb Depends
    as_root=$([ $EUID = 0 ] || echo --map-root-user)
    PATH=$PATH:/usr/sbin:/sbin unshare --mount $as_root bash -euo pipefail -c "$2")";
  const Outcome outcome = expect_success(shell(script, {tree_file(""), inside}, forced()));
  expect_text(outcome.out,
              {"libopenblas0", "ocl-icd-libopencl1", "Octave: OpenBLAS", "R: /usr/lib/libhoist.so", "  device\n"});
  expect_routes(outcome.err, "sgemm");
  expect_routes(outcome.err, "dgesv");
  CHECK(logged_calls(outcome.err, "cgemm").empty(), "Octave still reaches Hoist");
}

}  // namespace
}  // namespace hoist::test
