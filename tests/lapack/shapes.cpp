// What holds for every LAPACK routine. Flags, padding and the kind of workspace are drawn at random for each call.
#include "tests/checks/routines.hpp"

namespace hoist::test {
namespace {

int small() { return random_int(1, 40); }

TEST_IN_PRECISIONS(random_small_problems) {
  for (const std::string& routine : lapack_routines()) {
    for (int round = 0; round < (exhaustive() ? 72 : 24); ++round) {
      check_routine(p, routine, {random_int(1, 90), random_int(1, 90), small()});
    }
  }
}

TEST_IN_PRECISIONS(single_rows_and_columns) {
  for (const std::string& routine : lapack_routines()) {
    for (const Shape shape : {Shape{1, 1, 1}, Shape{1, 9, 2}, Shape{9, 1, 2}, Shape{2, 2, 1}}) {
      check_routine(p, routine, shape);
    }
  }
}

TEST_IN_PRECISIONS(square_sizes_at_block_edges) {
  // The blocking does not depend on the precision, so the quick suite leaves the largest sizes to the cheapest one.
  const bool all_sizes = exhaustive() || on_gpu() || p.letter == 's';
  for (const std::string& routine : lapack_routines()) {
    for (const int n : block_edges(all_sizes ? 1024 : 256)) check_routine(p, routine, {n, n, small()});
  }
}

TEST_IN_PRECISIONS(tall_and_wide_at_block_edges) {
  std::vector<int> sizes = block_edges();
  sizes.insert(sizes.end(), {4099, on_gpu() ? 100003 : 9001});
  for (const std::string& routine : lapack_routines()) {
    if (!takes_rectangles(routine)) continue;
    for (const int size : sizes) {
      check_routine(p, routine, {size, small(), 3});
      check_routine(p, routine, {small(), size, 3});
    }
  }
}

TEST_IN_PRECISIONS(many_right_hand_sides) {
  for (const char* routine : {"getrs", "gesv", "potrs", "posv", "trtrs", "ormqr", "ormlq", "gels"}) {
    for (const int count : {127, 128, 129, 1025, 4099}) check_routine(p, routine, {small(), small(), count});
  }
}

TEST_IN_PRECISIONS(several_blocks_each_way) {
  const int least = on_gpu() ? 2100 : 300;
  for (const std::string& routine : lapack_routines()) {
    const int shorter = random_int(least, least + 100);
    const int longer = shorter + random_int(140, 300);
    check_routine(p, routine, {longer, shorter, 140});
    if (takes_rectangles(routine)) check_routine(p, routine, {shorter, longer, 20});
  }
}

TEST_IN_PRECISIONS(minimum_and_queried_workspace_both_work) {
  for (const char* routine : {"getri", "geqrf", "gelqf", "orgqr", "orglq", "ormqr", "ormlq", "gels"}) {
    for (const bool minimum : {true, false})
      check_lapack({.p = p, .minimum_workspace = minimum}, routine, {150, 140, 5});
  }
}

TEST_IN_PRECISIONS(operands_may_be_unaligned_fenced_or_far_apart) {
  const int n = 40;
  for (const std::string& routine : lapack_routines()) {
    for (const Layout layout : {Layout{.slack = 4}, Layout{.padding = 4096 - n}, Layout{.padding = 1 << 27}}) {
      check_lapack({p, layout}, routine, {n, n, n});
    }
  }
}

TEST_IN_PRECISIONS(repeated_calls_give_the_same_bits) {
  for (const std::string& routine : lapack_routines()) {
    const auto run = [&] {
      seed_random(routine);
      return check_routine(p, routine, {on_gpu() ? 3000 : 330, on_gpu() ? 600 : 150, 20});
    };
    const Output first = run();
    check_routine(p, "gemm", {90, 80, 70});  // leaves other data in the device's buffers
    const Output second = run();
    CHECK(same_bits(first.a, second.a) && same_bits(first.x, second.x) && same_bits(first.tau, second.tau) &&
              first.pivots == second.pivots,
          "the results differ");
  }
}

}  // namespace
}  // namespace hoist::test
