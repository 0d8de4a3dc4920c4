#include "tests/packaging/installation.hpp"
#include "tests/packaging/python.hpp"

namespace hoist::test {
namespace {

TEST(a_clone_installs_and_runs_after_its_source_is_gone) {
  const std::string prefix = scratch_folder();
  expect_success(shell(R"(
    git clone "file://$1" clone
    cmake -S clone -B build
    cmake --build build --parallel 2
    cmake --install build --prefix "$2"
    rm -rf clone build)",
                       {source_file(""), prefix}));
  const std::string script = manual_blocks("fortran.md")[0] + "gfortran solve.f90 -llapack; hoist run ./a.out";
  expect_routes(expect_success(shell(script, {}, using_prefix(prefix))).err, "dgesv");
}

// It runs in a mount namespace in which the system's OpenBLAS, OpenCL loader and compilers are empty files.
TEST(the_wheel_needs_nothing_of_the_system_but_a_driver) {
  const std::string inside = R"sh(
    for file in /usr/lib/*/lib{openblas.so.0,OpenCL.so.1} $(which c++ g++ cmake); do mount --bind /dev/null "$file"; done
    ! bin/python -c 'import ctypes; ctypes.CDLL("libopenblas.so.0")' 2>/dev/null
    bin/python "$1/enable.py" after
    bin/hoist run bin/python "$1/linear_algebra.py" numpy.linalg
    bin/hoist bench dgemm --sizes 70 --against openblas
    bin/hoist doctor
    test "$(LC_ALL= LANG=C bin/hoist run sh -c 'echo "$LC_CTYPE"; grep SigIgn /proc/self/status')" = \
      "$(LC_ALL= LANG=C sh -c 'echo "$LC_CTYPE"; grep SigIgn /proc/self/status')")sh";
  const std::string script = R"(
    /usr/bin/python3 -m venv .
    bin/pip wheel --no-deps "git+file://$1"
    bin/pip install --no-compile hoist_blas-*-py3-none-*.whl numpy scipy
    as_root=$([ $EUID = 0 ] || echo --map-root-user)
    unshare --mount $as_root bash -euo pipefail -c "$2" bash "$3")";
  const Outcome outcome = expect_success(shell(script, {source_file(""), inside, test_file("")}, forced()));
  expect_on_device(outcome.err, numpy_routines);
  expect_text(outcome.out, {"scipy_openblas32/lib/libscipy_openblas.so (OpenBLAS", "No faults"});
}

}  // namespace
}  // namespace hoist::test
