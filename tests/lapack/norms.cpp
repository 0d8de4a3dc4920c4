// lange, lansy and lanhe, which return their values.
#include <dlfcn.h>

#include "tests/checks/routines.hpp"

namespace hoist::test {
namespace {

// The second argument is a flag or a size.
double norm_by(void* library, Precision p, const std::string& routine, char kind, const void* second, const Matrix& a,
               int n) {
  void* function = dlsym(library, (routine_name(p, routine) + '_').c_str());
  const int ld = a.ld();
  std::vector<double> work(ld + n);
  const auto call = [&]<class Real>(Real) -> double {
    using Norm = Real (*)(const char*, const void*, const int*, void*, const int*, void*, long, long);
    return reinterpret_cast<Norm>(function)(&kind, second, &n, a.data(), &ld, work.data(), 1, 1);
  };
  return p.is_single() ? call(0.0F) : call(0.0);
}

void compare(Precision p, const std::string& routine, const Dense& values, char uplo, const char* route) {
  const int rows = values.rows();
  const void* second = routine == "lange" ? static_cast<const void*>(&rows) : &uplo;
  const Matrix a(p, values, routine == "lange" ? Part::all : triangle_part(uplo));
  a.freeze();
  for (const char kind : std::string("M1OIFEm")) {
    const double ours = norm_by(hoist_library(), p, routine, kind, second, a, values.columns());
    expect_route(last_call(routine_name(p, routine)), route);
    const double theirs = norm_by(openblas_library(), p, routine, kind, second, a, values.columns());
    CHECK(std::abs(ours - theirs) <= 2 * (rows + values.columns()) * p.epsilon() * theirs ||
              (std::isnan(ours) && std::isnan(theirs)),
          "%s %c gives %g, and OpenBLAS %g", routine.c_str(), kind, ours, theirs);
  }
}

TEST_IN_PRECISIONS(norms_are_lapacks_at_every_scale) {
  for (const double scale : {1.0, 0.0, p.smallest_normal() * 1e4, 1e-4 / p.smallest_normal()}) {
    for (const auto& [m, n] : {std::pair{1, 1}, {300, 7}, {7, 300}})
      compare(p, "lange", scaled(p, scale, random_dense(p, m, n)), 0, "device");
    for (const char uplo : {'L', 'U'}) {
      const Dense a = scaled(p, scale, random_dense(p, 70, 70));
      compare(p, "lansy", a, uplo, "device");
      if (p.is_complex()) compare(p, "lanhe", with_nan_imaginary_diagonal(a), uplo, "device");
    }
  }
}

TEST_IN_PRECISIONS(a_norm_with_nan_is_the_cpu_librarys) {
  Dense a = random_dense(p, 50, 50);
  a(30, 3) = NAN;
  compare(p, "lange", a, 0, "cpu");
}

}  // namespace
}  // namespace hoist::test
