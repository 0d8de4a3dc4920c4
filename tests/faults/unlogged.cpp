// Without a log, small calls take a shorter way to OpenBLAS. Only OpenCL's traffic can show that large ones do not.
#include "tests/faults/interposer.hpp"
#include "tests/support/call.hpp"
#include "tests/support/process.hpp"

namespace hoist::test {
namespace {

bool uses_device(const std::string& routine, int n) {
  const Precision p{'d'};
  const Layout layout{.padding = 0, .fenced = false};
  const Matrix a(p, random_positive_definite(p, n), Part::all, layout);
  const Matrix b(p, random_dense(p, n, n), Part::all, layout);
  std::vector<int> pivots(n);
  std::vector<double> work(2 * n);
  int info = 0;
  const Arguments arguments = routine == "gemm"   ? Arguments{'N', 'N', n, n, n, 1.0, a, n, a, n, 0.0, b, n}
                              : routine == "gesv" ? Arguments{n, 1, a, n, pivots, b, n, &info}
                              : routine == "posv" ? Arguments{'L', n, 1, a, n, b, n, &info}
                                                  : Arguments{'N', n, n, 1, a, n, b, n, work.data(), 2 * n, &info};
  const std::size_t before = opencl::usage().downloaded_bytes;
  call_fortran(hoist_library(), p, routine, arguments);
  CHECK(info == 0, "%s gave info %d", routine.c_str(), info);
  return opencl::usage().downloaded_bytes >= before + p.bytes() * n * n / 2;
}

CHILD(without_a_log) {
  for (int calls = 0; !uses_device("gemm", 500); ++calls) CHECK(calls < 5000, "the device never started");
  for (const char* routine : {"gemm", "gesv", "posv", "gels"}) {
    CHECK(uses_device(routine, 110), "a large %s stayed on the CPU", routine);
    CHECK(!uses_device(routine, 90), "a small %s went to the device", routine);
  }
}

TEST(the_threshold_holds_without_a_log) { expect_success(run_child("without_a_log", {}, {"HOIST_THRESHOLD=100"})); }

}  // namespace
}  // namespace hoist::test
