// A program that is linked with a BLAS of its own. It prints a complex product and the threads of that BLAS.
#include <cstdio>
#include <fstream>
#include <string>

#include "tests/binding/stand_in.hpp"

int main() {
  const Integer n = 2;
  const Integer one = 1;
  const Complex x[] = {{1, 2}, 3};
  const Complex y[] = {4, {0, 5}};
  Complex product;
  zdotc_(&product, &n, x, &one, y, &one);
  std::printf("%g%+gi %d\n", product.real(), product.imag(), openblas_get_num_threads());
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    if (line.contains("libopenblas")) return 1;
  }
}
