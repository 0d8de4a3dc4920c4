// Pivoted QR, QL and RQ, the Hessenberg form and condition estimates.
#include "tests/checks/routines.hpp"
#include "tests/support/accuracy.hpp"

namespace hoist::test {
namespace {

TEST_IN_PRECISIONS(whole_routines_are_right_at_block_edges) {
  for (const std::string& routine : whole_routines()) {
    for (const int n : block_edges(on_gpu() ? 512 : 64)) check_routine(p, routine, {n, n, 1});
  }
}

TEST_IN_PRECISIONS(pivoted_qr_takes_tall_and_wide_matrices) {
  for (const auto& [m, n] : {std::pair{1, 1}, {1, 9}, {9, 1}, {700, 30}, {30, 700}, {3, 5000}}) {
    check_routine(p, "geqp3", {m, n, 1});
  }
}

TEST_IN_PRECISIONS(ql_and_rq_take_tall_and_wide_matrices) {
  for (const char* routine : {"geqlf", "orgql", "ormql", "gerqf", "orgrq", "ormrq"}) {
    for (const auto& [m, n] : {std::pair{300, 70}, {70, 300}}) check_routine(p, routine, {m, n, 9});
  }
}

// Every column's length collapses at once, which no downdating survives.
TEST_IN_PRECISIONS(pivoted_qr_reveals_the_rank) {
  const Dense a = scaled(p, 1, product(random_dense(p, 150, 20), random_dense(p, 20, 120)));
  const Dense r = check_pivoted_qr(random_lapack(p), a).a;
  CHECK(std::abs(r(20, 20)) < 100 * p.epsilon() * std::abs(r(0, 0)) && std::abs(r(19, 19)) > 1, "the rank is hidden");
}

TEST_IN_PRECISIONS(pivoted_qr_orders_columns_of_any_scale) {
  Dense a = random_dense(p, 40, 20);
  const double smallest = p.smallest_normal() / p.epsilon();
  for (int j = 0; j < 20; ++j) {
    for (int i = 0; i < 40; ++i) a(i, j) = p.round(j == 7 ? 0 : a(i, j) * std::pow(smallest, 1 - j / 9.5));
  }
  const Output qr = check_pivoted_qr(random_lapack(p), a);
  CHECK(qr.pivots.front() == 20 && qr.pivots[18] == 1 && qr.pivots.back() == 8, "the columns are out of order");
}

TEST_IN_PRECISIONS(hessenberg_leaves_the_balanced_parts_alone) {
  for (const auto& [first, last] : {std::pair{1, 60}, {9, 90}, {20, 71}, {5, 6}}) {
    check_hessenberg(random_lapack(p), 90, first, last);
  }
}

TEST_IN_PRECISIONS(a_singular_factor_has_condition_zero) {
  Dense a = random_triangles(p, 50);
  a(20, 20) = 0;
  const Lapack lapack{.p = p, .layout = {.fenced = false}};
  const Matrix stored = lapack.store(a);
  const Matrix result(p.real(), Dense(1, 1, NAN));
  const Matrix work = lapack.store(Dense(200, 1));
  const Matrix more_work = lapack.store(Dense(100, 1));
  accept_routes("cpu");
  lapack.call("gecon", {'1', 50, stored, stored.ld(), 1.0, result, work, more_work});
  CHECK(checked_call()["reason"] == "non-finite" && result.read()(0, 0) == 0.0, "%s", checked_call().line.c_str());
}

}  // namespace
}  // namespace hoist::test
