#include "tests/packaging/python.hpp"

namespace hoist::test {
namespace {

TEST(numpy_from_conda_forge_reaches_the_device) {
  const std::string folder = tree_file("test-conda");
  expect_success(shell(R"(
    test -e "$1/complete" && exit
    rm -rf "$1"
    "$2" create --yes --prefix "$1" --override-channels --channel conda-forge numpy 'libblas=*=*openblas'
    touch "$1/complete")",
                       {folder, HOIST_CONDA}));
  expect_accelerated(folder, "numpy.linalg", numpy_routines);
}

}  // namespace
}  // namespace hoist::test
