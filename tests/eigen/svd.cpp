// gesvd and gesdd.
#include <algorithm>

#include "tests/eigen/drivers.hpp"
#include "tests/eigen/gallery.hpp"

namespace hoist::test {
namespace {

using Shapes = std::vector<std::pair<int, int>>;

// The vectors that a job gives are the leading ones of the full decomposition.
void expect_part_of(Precision p, const Spectrum& full, const Spectrum& part) {
  CHECK(part.info == 0 && same_bits(part.values, full.values), "the values differ");
  const int m = full.left.rows();
  const int n = full.vt.columns();
  if (part.left.columns() > 0) expect_close(p, m, part.left, block(full.left, 0, 0, m, part.left.columns()));
  if (part.vt.rows() > 0) expect_close(p, n, part.vt, block(full.vt, 0, 0, part.vt.rows(), n));
}

TEST_IN_PRECISIONS(every_svd_job_gives_its_part_of_one_decomposition) {
  for (const auto& [m, n] : Shapes{{12, 12}, {14, 11}, {11, 14}, {40, 9}, {9, 40}}) {
    const Dense a = random_dense(p, m, n);
    const Spectrum full = svd({p}, "A", a);
    expect_svd(p, a, full);
    for (const char* jobs : {"N", "S", "O", "A", "NN", "NS", "NO", "NA", "SN", "SS", "SO", "SA", "ON", "OS", "OA", "AN",
                             "AS", "AO", "AA"}) {
      const bool least = pick({false, true});
      expect_part_of(p, full, svd({.p = p, .minimum_workspace = least, .lower_case = least}, jobs, a));
    }
  }
}

TEST_IN_PRECISIONS(an_svd_is_accurate_around_the_block_sizes) {
  Shapes shapes{{1, 1},   {2, 2},   {1, 9},   {9, 1},     {3, 2},     {32, 32},
                {33, 33}, {64, 63}, {65, 97}, {129, 128}, {3000, 34}, {66, 500}};
  if (on_gpu()) shapes.insert(shapes.end(), {{700, 513}, {600, 1500}, {100000, 20}});
  if (on_gpu() && p.letter == 'd') shapes.emplace_back(3401, 3500);  // in two stages
  for (const auto& [m, n] : shapes) {
    const Dense a = random_dense(p, m, n);
    expect_svd(p, a, svd({p}, "S", a));
  }
}

TEST_IN_PRECISIONS(the_svd_of_hard_matrices_is_accurate) {
  const int size = on_gpu() || exhaustive() ? 300 : 84;
  for (const auto& [m, n] : Shapes{{26, 26}, {size, size}, {30, 70}}) {
    for (const auto& [name, a] : hard_general_matrices(p, m, n)) {
      accept_routes(routes_for(name, a.columns()));
      const Spectrum result = svd({p}, "A", a);
      set_context(text("%s, %d by %d", name, m, n));
      expect_svd(p, a, result);
    }
  }
}

TEST_IN_PRECISIONS(singular_vectors_have_the_same_bits_each_time) {
  const Dense a = random_dense(p, on_gpu() ? 700 : 70, on_gpu() ? 600 : 60);
  const Spectrum first = svd({p}, "S", a);
  const Spectrum second = svd({p}, "S", a);
  CHECK(same_bits(first.left, second.left) && same_bits(first.vt, second.vt), "the vectors differ");
}

TEST_IN_PRECISIONS(a_diagonal_matrix_has_exact_values) {
  const int n = 50;
  Dense values(n, 1);
  for (int i = 0; i < n; ++i) values(i, 0) = p.round(i < n - 3 ? 1.0 / (i + 3) : 0);
  Dense a(n, n);
  for (int i = 0; i < n; ++i) a(7 * i % n, 7 * i % n) = values(i, 0);
  CHECK(same_bits(svd({p}, "N", a).values, values), "the singular values are rounded");
  std::reverse(values.begin(), values.end());
  CHECK(same_bits(eigen({p}, "evd", 'N', 'L', a).values, values), "the eigenvalues are rounded");
}

// Through A' A, all that is below the square root of epsilon would be lost.
TEST_IN_PRECISIONS(small_singular_values_are_found_to_within_the_rounding_of_the_largest) {
  const int n = 50;
  const auto value = [&](int i) { return std::pow(p.epsilon(), 1.0 * i / n); };
  Dense expected(n, 1);
  for (int i = 0; i < n; ++i) expected(i, 0) = value(i);
  expect_close(p, 2, svd({p}, "N", with_singular_values(p, 60, n, value)).values, expected);
}

}  // namespace
}  // namespace hoist::test
