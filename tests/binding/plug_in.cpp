// Each function returns 1 if it has had the right answer from its own BLAS, unless it says otherwise.
#include <algorithm>
#include <vector>

#include "tests/binding/stand_in.hpp"

namespace {

constexpr Integer one = 1;
// Copied while the plug-in is loaded, as f2py's modules do.
decltype(&dasum_) volatile copied_pointer = nullptr;
__attribute__((constructor)) void copy_pointer() {
#if THREADS == 7
  copied_pointer = &dasum_;
#endif
}

}  // namespace

extern "C" {

int own_threads() { return THREADS; }

int call_directly() {
  const double x = 0;
  return dasum_(&one, &x, &one) == THREADS ? 1 : 0;
}

// This is compiled to a jump, so the return address is the host's. It returns the threads of the library reached.
double jump_to_blas(const Integer* n, const double* x) { return dasum_(n, x, n); }

int call_through_pointer() {
  const double x = 0;
  return copied_pointer(&one, &x, &one) == THREADS ? 1 : 0;
}

int multiply(int rows, int depth) {
  const Integer n = rows;
  const Integer k = depth;
  const std::vector<double> a(n * k, 1);
  std::vector<double> c(n * n, 1);
  const double factor = 1;
  dgemm_("N", "N", &n, &n, &k, &factor, a.data(), &n, a.data(), &k, &factor, c.data(), &n);
  return std::ranges::count(c, depth + 1) == std::ssize(c) ? 1 : 0;
}

long products_on_own_blas() { return products_done(); }

// A large call that takes the stand-in no time. It returns `info`.
int pretend_to_factor(int size) {
  const Integer n = size;
  std::vector<double> a(n * n);
  std::vector<Integer> pivots(n);
  Integer info = 0;
  dgetrf_(&n, &n, a.data(), &n, pivots.data(), &info);
  return static_cast<int>(info);
}

// Every step takes its pivot from the next row.
int factor() {
  const Integer n = 40;
  std::vector<double> a(n * n);
  for (Integer j = 0; j < n; ++j) a[(j + 1) % n + j * n] = 1;
  std::vector<Integer> pivots(n, -1);
  Integer info = -1;
  dgetrf_(&n, &n, a.data(), &n, pivots.data(), &info);
  for (Integer j = 0; j < n; ++j) info += pivots[j] == std::min<Integer>(j + 2, n) ? 0 : 1000;
  return info == 0 ? 1 : 0;
}
}
