#include "tests/packaging/python.hpp"

namespace hoist::test {
namespace {

// Made once, and kept in the build tree.
std::string environment() {
  std::string folder = tree_file("test-wheels");
  expect_success(shell(R"(
    test -e "$1/complete" && exit
    /usr/bin/python3 -m venv "$1"
    "$1/bin/pip" install --only-binary :all: --no-compile 'numpy>=2' 'scipy>=1.14'
    touch "$1/complete")",
                       {folder}));
  return folder;
}

TEST(numpy_from_pypi_reaches_the_device) { expect_accelerated(environment(), "numpy.linalg", numpy_routines); }

TEST(no_call_inside_a_wheels_openblas_leads_to_another) {
  const std::string script = R"(
    readelf --relocs --wide "$1"/lib/*/site-packages/*.libs/libscipy_openblas* | awk '$5 ~ /^[a-z]/ { print $5 }' | sort -u > called
    grep -q ^scipy_ called
    nm --dynamic --defined-only --just-symbols "$2" | grep -v ^scipy_ | sort | comm -12 - called)";
  const Outcome outcome = expect_success(shell(script, {environment(), tree_file("lib/libhoist.so")}));
  CHECK(outcome.out.empty(), "Hoist captures %s", outcome.out.c_str());
}

TEST(scipy_from_pypi_reaches_the_device_beside_numpy) {
  expect_accelerated(environment(), "scipy.linalg",
                     {"dgemm", "dgetrf", "dgetri", "dpotrf", "dgeqrf", "dorgqr", "dsyevr", "dgesdd"});
}

}  // namespace
}  // namespace hoist::test
