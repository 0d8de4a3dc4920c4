#include "tests/cli/virtual_environment.hpp"
#include "tests/packaging/python.hpp"

namespace hoist::test {
namespace {

std::string environment() { return virtual_environment("test-wheels", {"numpy>=2", "scipy>=1.14"}); }

TEST(numpy_from_pypi_reaches_the_device) { expect_accelerated(environment(), "numpy.linalg", numpy_routines); }

// The wheels' OpenBLAS calls some auxiliaries of its own, such as dlaqz0, under plain names.
TEST(no_call_inside_a_wheels_openblas_leads_to_another) {
  const std::string script = R"(
import ctypes as c, scipy.linalg, numpy
mapped = lambda: {line.split()[-1] for line in open("/proc/self/maps") if "openblas" in line}
before = mapped()
own = c.CDLL(next(file for file in before if "scipy.libs" in file))
arrays = numpy.random.default_rng(1).random((8, 200000))
a, b, real, imaginary, beta, left, right, work = (c.c_void_p(array.ctypes.data) for array in arrays)
n, info = c.byref(c.c_int(200)), c.c_int(-1)
own.scipy_dggev3_(b"N", b"N", n, a, n, b, n, real, imaginary, beta, left, n, right, n, work, c.byref(c.c_int(200000)), c.byref(info))
assert info.value == 0 and mapped() == before
)";
  expect_success(hoist_command({"run", environment() + "/bin/python", "-c", script}));
}

TEST(the_summary_names_the_routines_that_the_wheels_forward) {
  const std::string script =
      "import numpy, scipy.linalg as l; a = numpy.eye(70); l.solve_sylvester(a, a, a); numpy.linalg.eig(a)";
  expect_text(expect_success(hoist_command({"run", "--json", environment() + "/bin/python", "-c", script})).err,
              {"\"dtrsyl\"", "\"dgees\"", "\"dgeev\"", "[70,70]"});
}

TEST(scipy_from_pypi_reaches_the_device_beside_numpy) {
  expect_accelerated(environment(), "scipy.linalg",
                     {"dgemm", "dgetrf", "dgetri", "dpotrf", "dgeqrf", "dorgqr", "dsyevr", "dgesdd"});
}

}  // namespace
}  // namespace hoist::test
