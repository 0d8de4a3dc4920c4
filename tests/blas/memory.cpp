// Level 3 touches only the memory that the reference routines touch. Every call in the suite has read-only inputs that
// end at an unreadable page, and NaN in the padding, the unused triangle and a unit diagonal. These go further.
#include <sys/mman.h>

#include <algorithm>
#include <cstdio>

#include "tests/checks/level3.hpp"
#include "tests/support/files.hpp"
#include "tests/support/process.hpp"

namespace hoist::test {
namespace {

void check_all_with(Precision p, int size, Layout layout) {
  for (const std::string& routine : level3_routines(p)) {
    for (int round = 0; round < 3; ++round) {
      Level3 call = random_level3(p, routine, size, size + 2, size + 1);
      call.layout = layout;
      check_level3(p, call);
    }
  }
}

TEST_EACH_PRECISION(every_column_ends_at_an_unreadable_page) {
  for (const std::string& routine : level3_routines(p)) {
    for (Level3 call : with_every_flag(p, random_level3(p, routine, 37, 37, 37))) {
      call.layout.padding = 4096 - 37;
      check_level3(p, call);
    }
  }
}

TEST_EACH_PRECISION(operands_may_be_unaligned) {
  for (const int slack : {1, 4, 8}) check_all_with(p, 70, {.slack = slack});
}

TEST_EACH_PRECISION(offsets_may_pass_32_bits) { check_all_with(p, 40, {.padding = 1 << 27}); }

TEST_EACH_PRECISION(a_and_b_may_be_the_same_array) {
  for (const std::string& routine : level3_routines(p)) {
    for (Level3 call : with_every_flag(p, random_level3(p, routine, 66, 66, 66))) {
      call.b_is_a = true;
      if (call.has_b()) check_level3(p, call);
    }
  }
}

// As in a blocked factorisation, where the columns of the operands interleave in memory.
TEST_EACH_PRECISION(operands_may_be_blocks_of_one_array) {
  const int n = 70;
  const Dense before = random_dense(p, 2 * n, 2 * n);
  const Matrix whole(p, before);
  const int ld = whole.ld();
  const auto at = [&](int i, int j) -> void* { return static_cast<char*>(whole.data()) + (i + j * ld) * p.bytes(); };
  blas(Api::fortran, p, "gemm", {'N', 'N', n, n, n, Value(-1), at(n, 0), ld, at(0, n), ld, Value(1), at(n, n), ld});
  const Dense after = whole.read();
  expect_level3_result(p, {.routine = "gemm", .m = n, .n = n, .k = n, .alpha = -1, .beta = 1},
                       {block(before, n, 0, n, n), block(before, 0, n, n, n), block(before, n, n, n, n)},
                       block(after, n, n, n, n));
  CHECK(same_bits(block(before, 0, 0, 2 * n, n), block(after, 0, 0, 2 * n, n)) &&
            same_bits(block(before, 0, n, n, n), block(after, 0, n, n, n)),
        "an input block was changed");
}

bool wants_huge_pages(const void* address) {
  bool is_within = false;
  for (const std::string& line : split_lines(read_file("/proc/self/smaps"))) {
    void* begin = nullptr;
    void* end = nullptr;
    if (std::sscanf(line.c_str(), "%p-%p ", &begin, &end) == 2) is_within = begin <= address && address < end;
    if (is_within && line.starts_with("VmFlags:")) return contains(line, " hg");
  }
  return false;
}

TEST(an_untouched_output_gets_huge_pages_unless_its_rows_would_collide_in_the_caches) {
  for (const auto& [m, n] : {std::pair{2048, 1100}, {2049, 1100}, {20001, 60}}) {
    const std::size_t bytes = sizeof(double) * m * n;
    auto* c = static_cast<double*>(mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    std::vector<double> threes(m, 3);
    blas(Api::fortran, {'d'}, "gemm",
         {'N', 'N', m, n, 1, Value(1), threes.data(), m, threes.data(), 1, Value(0), c, m});
    CHECK(std::count(c, c + m * n, 9) == m * n, "the product is wrong");
    const bool advised = wants_huge_pages(c + m * n / 2);
    const bool available = madvise(c, bytes, MADV_HUGEPAGE) == 0;
    CHECK(advised == (available && m != 2048), "with %d rows the advice is %d", m, advised);
    munmap(c, bytes);
  }
}

}  // namespace
}  // namespace hoist::test
