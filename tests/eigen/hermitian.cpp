// syev, syevd, syevr and their complex forms, and the generalised drivers that call them.
#include "tests/eigen/drivers.hpp"
#include "tests/eigen/gallery.hpp"
#include "tests/support/accuracy.hpp"
#include "tests/support/process.hpp"

namespace hoist::test {
namespace {

TEST_IN_PRECISIONS(eigenvalues_have_the_same_bits_from_every_driver_and_job) {
  const Dense a = random_hermitian(p, 45);
  for (const char uplo : {'L', 'U'}) {
    const Dense values = eigen({p}, "evd", 'V', uplo, a).values;
    for (const char* driver : {"ev", "evd", "evr"}) {
      for (const bool least : {false, true}) {
        const Lapack lapack{.p = p, .minimum_workspace = least, .lower_case = least};
        const Spectrum full = eigen(lapack, driver, 'V', uplo, a);
        expect_eigenpairs(p, a, full);
        CHECK(same_bits(full.values, values), "the values differ");
        CHECK(same_bits(eigen(lapack, driver, 'N', uplo, a).values, values), "the values alone differ");
      }
    }
  }
}

TEST_IN_PRECISIONS(eigenpairs_are_accurate_around_the_block_sizes) {
  std::vector<int> sizes{1, 2, 3, 4, 31, 32, 33, 34, 64, 65, 97, 129, 258};
  if (on_gpu()) sizes.insert(sizes.end(), {513, 1027, p.letter == 'd' ? 5101 : 3100});  // that is in two stages
  for (const int n : sizes) {
    const Dense a = random_hermitian(p, n);
    expect_eigenpairs(p, a, eigen({p}, "ev", 'V', pick({'L', 'U'}), a));
  }
}

TEST_IN_PRECISIONS(eigenpairs_of_hard_matrices_are_accurate) {
  for (const int n : {27, on_gpu() || exhaustive() ? 300 : 105}) {
    for (const auto& [name, a] : hard_hermitian_matrices(p, n)) {
      accept_routes(routes_for(name, a.columns()));
      const Spectrum result = eigen({p}, "evd", 'V', pick({'L', 'U'}), a);
      set_context(text("%s, n = %d", name, n));
      expect_eigenpairs(p, a, result);
    }
  }
}

TEST_IN_PRECISIONS(eigenvectors_have_the_same_bits_each_time) {
  const Dense a = random_hermitian(p, on_gpu() ? 900 : 90);
  CHECK(same_bits(eigen({p}, "ev", 'V', 'L', a).left, eigen({p}, "ev", 'V', 'L', a).left), "the vectors differ");
}

TEST_IN_PRECISIONS(a_range_gives_just_its_part_of_the_spectrum) {
  const int n = 70;
  const Dense a = random_hermitian(p, n);
  const Dense all = eigen({p}, "evr", 'N', 'U', a).values;
  for (const auto& [first, last] : {std::pair{2, 2}, {11, 50}, {n, n}, {2, n}}) {
    const Dense part = block(all, first - 1, 0, last - first + 1, 1);
    const Selection by_index{.range = 'I', .first = first, .last = last};
    const Selection by_value{'V', all(first - 2, 0).real(), all(last - 1, 0).real()};  // open below and closed above
    for (const Selection& selection : {by_index, by_value}) {
      const Spectrum result = eigen({p}, "evr", 'V', 'U', a, selection);
      CHECK(result.values.rows() == part.rows() && same_bits(result.values, part), "the values differ");
      expect_eigenpairs(p, a, result);
      CHECK(eigen({p}, "evr", 'N', 'U', a, selection).values.rows() == part.rows(), "the count differs");
    }
  }
  CHECK(eigen({p}, "evr", 'V', 'L', a, {'V', 2 * n, 3 * n}).values.rows() == 0, "an empty interval has values");
  CHECK(eigen({p}, "evr", 'V', 'L', a, {'V', -INFINITY, INFINITY}).values.rows() == n, "values are missing");
}

// That is the least for ssyevd at n = 2898, and lies between two floats.
TEST(a_length_in_single_precision_is_rounded_up) {
  const int length = 16814197;
  std::vector<float> work(length);
  std::vector<int> integers(100);
  float a = 1;
  float value = 0;
  CHECK(lapack({'s'}, "syevd", {'V', 'L', 1, &a, 1, &value, work.data(), length, integers, 100}) == 0, "it failed");
  CHECK(static_cast<int>(work[0]) == length + 1, "the length is %.0f", work[0]);
}

}  // namespace
}  // namespace hoist::test
