#include "tests/packaging/installation.hpp"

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

}  // namespace
}  // namespace hoist::test
