// Real programs that bring a BLAS of their own: Intel's MKL, and the serial OpenBLAS in PySCF's wheel.
#include "tests/cli/command.hpp"
#include "tests/cli/virtual_environment.hpp"
#include "tests/support/log.hpp"

namespace hoist::test {
namespace {

std::string environment() { return virtual_environment("test-other-libraries", {"mkl", "pyscf"}); }

constexpr auto mkl_program = R"(
  #include <complex.h>
  #include <stdio.h>
  #include <stdlib.h>
  #include <string.h>
  void zdotc_(), dgesv_();
  int main(void) {
    INTEGER two = 2, one = 1, n = 300, pivots[300], info = -1;
    double complex x[] = {1 + 2 * I, 3}, y[] = {4, 5 * I}, product;
    zdotc_(&product, &two, x, &one, y, &one);
    double *a = calloc(n * n, 8), b[300];
    for (int j = 0; j < n; ++j) a[(j + 1) % n + j * n] = 2, b[j] = j;
    dgesv_(&n, &one, a, &n, pivots, b, &n, &info);
    printf("%g%+gi %g %d %d\n", creal(product), cimag(product), b[6], (int)pivots[6], (int)info);
    char line[999];
    for (FILE* maps = fopen("/proc/self/maps", "r"); fgets(line, 999, maps);) if (strstr(line, "libopenblas")) return 1;
  })";

TEST(programs_linked_with_mkl_keep_it) {
  const std::string script = R"(
    echo "$2" > main.c
    libraries=(); for name in $3; do libraries+=("$1"/lib/libmkl_"$name".so.*); done
    cc -std=c17 main.c -DINTEGER="$4" -o main -Wl,--no-as-needed "${libraries[@]}" -Wl,-rpath,"$1/lib" -lm
    "$5" run ./main)";
  for (const auto& [layers, integer] :
       {std::pair{"rt", "int"}, {"intel_lp64 sequential core", "int"}, {"intel_ilp64 sequential core", "long"}}) {
    for (const char* route : {"cpu", "device"}) {
      set_context(layers);
      const Words settings = route == std::string("cpu") ? forced({"HOIST_THRESHOLD=1000"}) : forced();
      const Outcome outcome = expect_success(
          shell(script, {environment(), mkl_program, layers, integer, tree_file("bin/hoist")}, settings));
      CHECK(outcome.out == "4+7i 3.5 8 0\n" && warnings(outcome.err).empty(), "%s", outcome.describe().c_str());
      expect_routes(outcome.err, "dgesv", route);
    }
  }
}

TEST(pyscf_keeps_its_serial_openblas) {
  const std::string script = R"(
from pyscf import cc, gto, scf
water = gto.M(atom="O 0 0 0; H 0.757 0.586 0; H -0.757 0.586 0", basis="cc-pvdz", verbose=0)
print(f"{cc.CCSD(scf.RHF(water).run()).run().e_tot:.5f}")
print(*sorted({line.split()[-1] for line in open("/proc/self/maps") if "openblas" in line}))
)";
  const Words python{environment() + "/bin/python", "-c", script};
  const std::string alone = expect_success(run({python})).out;
  for (const Words& settings : {Words{"HOIST_DEVICE=auto"}, forced({"HOIST_THRESHOLD=40"})}) {
    const Outcome outcome = expect_success(hoist_command(joined({"run"}, python), settings));
    CHECK(outcome.out == alone && warnings(outcome.err).empty(), "without Hoist %s%s", alone.c_str(),
          outcome.describe().c_str());
  }
}

}  // namespace
}  // namespace hoist::test
