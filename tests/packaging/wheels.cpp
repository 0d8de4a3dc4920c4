#include "tests/cli/virtual_environment.hpp"
#include "tests/packaging/installation.hpp"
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

// The package with the build tree in it, as a wheel has it.
Words with_package() {
  const std::string folder = scratch_folder();
  expect_success(shell(R"(cp -r "$1" "$3"; ln -s "$2"/{bin,lib} "$3/hoist")",
                       {source_file("python/hoist"), tree_file(""), folder}));
  return {"PYTHONPATH=" + folder, "HOIST_THRESHOLD=0"};
}

TEST(a_running_python_is_taken_over_before_or_after_numpy_is_imported) {
  for (const std::string& python : {environment() + "/bin/python", std::string("/usr/bin/python3")}) {
    for (const char* moment : {"before", "after"}) {
      set_context(python + ", " + moment);
      const Outcome outcome = expect_success(run({{python, test_file("enable.py"), moment}, with_package()}));
      CHECK(outcome.err.empty(), "%s", outcome.err.c_str());
    }
  }
}

TEST(the_package_controls_a_hoist_that_is_preloaded) {
  expect_success(
      hoist_command({"run", environment() + "/bin/python", test_file("enable.py"), "after"}, with_package()));
}

}  // namespace
}  // namespace hoist::test
