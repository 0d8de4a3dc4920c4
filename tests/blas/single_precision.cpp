// Large single-precision products, which on tensor cores are made from BF16 pieces, must be as good as OpenBLAS's.
//
// The operands are zero apart from a few columns, so that a product can be large enough for that kernel, and long, at
// little cost. Untouched pages take no memory.

#include <sys/mman.h>

#include <cmath>
#include <cstdio>
#include <functional>
#include <random>

#include "tests/support/call.hpp"
#include "tests/support/files.hpp"
#include "tests/support/process.hpp"

namespace hoist::test {
namespace {

constexpr int live = 48;  // columns that are not zero

class Floats {
 public:
  Floats(int rows, int columns) : rows_(rows), bytes_(sizeof(float) * rows * columns) {
    data_ = static_cast<float*>(
        mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
    CHECK(data_ != MAP_FAILED, "cannot map %zu bytes", bytes_);
    madvise(data_, bytes_, MADV_HUGEPAGE);
  }
  Floats(const Floats&) = delete;
  ~Floats() { munmap(data_, bytes_); }

  float& operator()(int i, int j) const { return data_[i + static_cast<std::size_t>(j) * rows_]; }
  void* data() const { return data_; }

 private:
  int rows_;
  std::size_t bytes_;
  float* data_;
};

std::mt19937 engine;  // faster than the suite's generator, which seeds it

using Entry = std::function<float(int l, int column, bool of_b)>;

int width_for(int depth) {
  if (!on_gpu()) return 64;
  if (depth > 100'000 && std::getenv("HOIST_DEVICE_MEMORY") != nullptr) return 1024;  // each piece sends all of k again
  return depth < 2000 ? 8192 : 4096;
}

// C = A' B
struct LongProduct {
  LongProduct(int depth, const Entry& entry) : k(depth), n(width_for(depth)) {
    engine.seed(random_int(0, 1 << 30));
    for (int column = 0; column < live; ++column) {
      for (int l = 0; l < k; ++l) a(l, column) = entry(l, column, false), b(l, column) = entry(l, column, true);
    }
    blas(Api::fortran, Precision{'s'}, "gemm",
         {'T', 'N', 2 * n, n, k, Value{1}, a.data(), k, b.data(), k, Value{0}, c.data(), 2 * n});
  }

  // The sum in double precision, where each product is exact, and the sum of the magnitudes.
  std::pair<double, double> exact(int i, int j) const {
    double sum = 0;
    double scale = 0;
    for (int l = 0; l < k; ++l) {
      const double term = double{a(l, i)} * b(l, j);
      sum += term;
      scale += std::abs(term);
    }
    return {sum, scale};
  }

  int k;
  int n;
  Floats a{k, 2 * n};
  Floats b{k, n};
  Floats c{2 * n, n};
};

bool uses_tensor_kernels() { return !read_file(std::getenv("HOIST_LOG_FILE")).contains("kernels=portable"); }

float uniform(float low, float high) { return low + (high - low) * (static_cast<float>(engine()) * 0x1p-32F); }

float random_entry(int, int, bool) { return uniform(-1, 1); }
float positive_entry(int, int, bool) { return uniform(0, 1); }

void expect_no_worse_than_openblas(const char* kind, int k, const Entry& entry) {
  const LongProduct product(k, entry);
  const Floats theirs(live, live);
  blas(Api::fortran, Precision{'s'}, "gemm",
       {'T', 'N', live, live, k, Value{1}, product.a.data(), k, product.b.data(), k, Value{0}, theirs.data(), live},
       Library::openblas);
  double our_error = 0;
  double their_error = 0;
  for (int j = 0; j < live; ++j) {
    for (int i = 0; i < (k > 100'000 ? live / 6 : live); ++i) {
      const auto [sum, scale] = product.exact(i, j);
      CHECK(std::isfinite(product.c(i, j)), "C(%d, %d) is not finite", i, j);
      our_error = std::max(our_error, std::abs(product.c(i, j) - sum) / scale);
      their_error = std::max(their_error, std::abs(theirs(i, j) - sum) / scale);
    }
  }
  std::printf("%s, k = %d: largest error over |A||B| is %.2g, and OpenBLAS's %.2g\n", kind, k, our_error, their_error);
  // The portable kernel adds in the reference's order, and has the reference's bound.
  const double bound = uses_tensor_kernels() ? their_error : k * 0x1p-24;
  CHECK(our_error <= bound, "%s, k = %d: the error is %g, above %g", kind, k, our_error, bound);
}

void compare_at_each_depth(const char* kind, const Entry& entry) {
  for (const int k : {256, 4099}) expect_no_worse_than_openblas(kind, k, entry);
  if (!on_gpu()) return;
  // C is rounded after each panel of k, and their number and depth change along this range.
  for (const int k : {600, 1100, 2100, 3100, 4099, 4099, 8200, 16400, 33000, 1'000'000}) {
    expect_no_worse_than_openblas(kind, k, entry);
  }
}

TEST(sgemm_is_accurate_on_random_entries) { compare_at_each_depth("random", random_entry); }

TEST(sgemm_is_accurate_on_positive_entries) { compare_at_each_depth("positive", positive_entry); }

TEST(sgemm_is_accurate_when_terms_cancel) {
  compare_at_each_depth("cancelling",
                        [](int l, int, bool of_b) { return uniform(1, 1.001F) * (of_b && l & 128 ? -1 : 1); });
}

TEST(sgemm_is_accurate_over_wide_exponents) {
  compare_at_each_depth("wide", [](int, int, bool) {
    return std::ldexp(uniform(1, 2), static_cast<int>(engine() % 61) - 30) * (engine() % 2 != 0 ? 1 : -1);
  });
}

CHILD(is_short_of_memory) {
  capture_log();
  for (const int k : {1100, 4099, on_gpu() ? 33000 : 8200, on_gpu() ? 1'000'000 : 16400}) {
    expect_no_worse_than_openblas("positive", k, positive_entry);
    expect_no_worse_than_openblas("random", k, random_entry);
  }
}

// Here shallower panels, and shallower pieces of them, would fit where the usual ones do not.
TEST(sgemm_is_as_accurate_under_a_memory_cap) {
  for (const char* cap : on_gpu() ? std::array{"256M", "64M"} : std::array{"2M", "1M"}) {
    const Words settings = forced({text("HOIST_DEVICE_MEMORY=%s", cap)});
    std::printf("%s:\n%s", cap, expect_success(run_child("is_short_of_memory", {}, settings)).out.c_str());
  }
}

void expect_exact(const Entry& entry) {
  const LongProduct product(1000, entry);
  for (int j = 0; j < live; ++j) {
    for (int i = 0; i < live; ++i) {
      const auto wanted = static_cast<float>(product.exact(i, j).first);
      const float found = product.c(i, j);
      CHECK(found == wanted || (std::isnan(found) && std::isnan(wanted)), "C(%d, %d) is %a, not %a", i, j, found,
            wanted);
    }
  }
}

TEST(sgemm_is_exact_on_small_integers) {
  expect_exact([](int, int, bool of_b) { return std::round(of_b ? uniform(-15, 15) : uniform(-1000, 1000)); });
}

// Each of these scales but 1 is beyond what BF16 pieces can hold.
TEST(sgemm_with_the_identity_is_exact_at_any_scale) {
  for (const float scale : {1.0F, 0x1p-120F, 0x1p-140F, 0x1.fffffep127F}) {
    for (const bool b_is_identity : {false, true}) {
      expect_exact([&](int l, int column, bool of_b) {
        return of_b == b_is_identity ? static_cast<float>(l == 20 * column) : scale * uniform(-1, 1);
      });
    }
  }
}

TEST(sgemm_keeps_inf_and_nan_where_they_belong) {
  for (const bool in_b : {false, true}) {
    expect_exact([&](int l, int column, bool of_b) {
      if (of_b == in_b && l == 777 && column < 3) return std::array{INFINITY, -INFINITY, NAN}.at(column);
      return std::round(uniform(1, 9));
    });
  }
}

// Strips are packed one after another, so this row changes the form of all that follow it.
TEST(ssyrk_is_exact_when_one_row_is_beyond_the_pieces) {
  const int n = on_gpu() ? 6000 : 1500;
  constexpr int k = 600;
  const auto factor = [&](int row) { return row == n / 2 ? 0x1p-70F : static_cast<float>(1 + row % 7); };
  const Floats a(k, n);
  for (int row = 0; row < n; ++row) std::fill_n(&a(0, row), k, factor(row));
  for (const char part : {'L', 'U'}) {
    const Floats c(n, n);
    blas(Api::fortran, Precision{'s'}, "syrk", {part, 'T', n, k, Value{1}, a.data(), k, Value{0}, c.data(), n});
    for (int j = 0; j < n; ++j) {
      for (int i = 0; i < n; ++i) {
        const float wanted = (part == 'L' ? i >= j : i <= j) ? k * factor(i) * factor(j) : 0;
        CHECK(c(i, j) == wanted, "C(%d, %d) is %a, not %a", i, j, c(i, j), wanted);
      }
    }
  }
}

}  // namespace
}  // namespace hoist::test
