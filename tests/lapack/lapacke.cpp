// Callers of LAPACKE reach the device through the Fortran names that it calls.
#include <dlfcn.h>

#include "tests/checks/lapack.hpp"

namespace hoist::test {
namespace {

constexpr int lapacke_row_major = 101;
constexpr int lapacke_column_major = 102;

void lapacke(Precision p, Layout layout, const std::string& family, Arguments arguments) {
  hoist_library();
  static void* const library = dlopen("liblapacke.so.3", RTLD_LAZY);
  CHECK(library != nullptr, "LAPACKE (liblapacke) is not installed");
  arguments.insert(arguments.begin(), layout.row_major ? lapacke_row_major : lapacke_column_major);
  const int info = call_c(library, p, "LAPACKE_" + routine_name(p, family), arguments);
  CHECK(info == 0, "%s gave info %d", family.c_str(), info);
  expect_route(last_call(routine_name(p, family)), "device");
}

TEST_IN_PRECISIONS(lapacke_reaches_the_device_in_both_orders) {
  const int n = 70;
  const Dense a = random_positive_definite(p, n);
  const Dense b = random_dense(p, n, 3);
  for (const Layout layout : {Layout{.row_major = false}, Layout{.row_major = true}}) {
    const Lapack hoist{p, layout};
    const Matrix lu = hoist.store(a);
    const Matrix x = hoist.store(b);
    std::vector<int> pivots(n);
    lapacke(p, layout, "gesv", {n, b.columns(), lu, lu.ld(), pivots, x, x.ld()});
    expect_solution(p, a, x.read(), b);
    lapacke(p, layout, "getri", {n, lu, lu.ld(), pivots});
    expect_inverse(p, a, lu.read());

    const Matrix factor = hoist.store(a, Part::upper);
    lapacke(p, layout, "potrf", {'U', n, factor, factor.ld()});
    expect_cholesky(p, 'U', a, factor.read());

    const Matrix qr = hoist.store(a);
    const Matrix tau(p, Dense(n, 1));
    lapacke(p, layout, "geqrf", {n, n, qr, qr.ld(), tau});
    expect_qr(p, a, {.a = qr.read(), .tau = tau.read()});
  }
}

}  // namespace
}  // namespace hoist::test
