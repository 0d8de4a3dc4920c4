// gemv, symv and hemv, which only HOIST_THRESHOLD=0 sends to the device.
#include <algorithm>

#include "tests/checks/routines.hpp"
#include "tests/support/accuracy.hpp"

namespace hoist::test {
namespace {

struct Level2 {
  bool general;
  char flag;  // TRANS for gemv, else UPLO
  int m;
  int n;
  Api api;
  Value alpha;
  Value beta;
  int x_increment;
  int y_increment;
  int padding;
};

Level2 random_level2(Precision p, bool general, int m, int n) {
  const auto increment = [] { return pick({1, 1, 2, 5, -1, -3}); };
  return {general,
          general ? pick({'N', 'T', 'C'}) : pick({'L', 'U'}),
          general ? m : n,
          n,
          pick({Api::fortran, Api::cblas_column_major, Api::cblas_row_major}),
          pick<Value>({1, random_value(p)}),
          pick<Value>({0, 1, random_value(p)}),
          increment(),
          increment(),
          pick({0, 3})};
}

Dense in_memory_order(Dense vector, int increment) {
  if (increment < 0) std::reverse(vector.begin(), vector.end());
  return vector;
}

// A strided vector is a one-column matrix stored by rows.
Matrix store_vector(Precision p, const Dense& vector, int increment) {
  return {p, in_memory_order(vector, increment), Part::all, {.padding = std::abs(increment) - 1, .row_major = true}};
}

Dense check_level2(Precision p, const Level2& call) {
  const char* routine = call.general ? "gemv" : p.is_complex() ? "hemv" : "symv";
  set_context(text("%c%s %c m=%d n=%d api=%d incx=%d incy=%d", p.letter, routine, call.flag, call.m, call.n,
                   static_cast<int>(call.api), call.x_increment, call.y_increment));
  const Dense values = call.general ? random_dense(p, call.m, call.n) : random_hermitian(p, call.n);
  const Dense applied = op(call.general ? call.flag : 'N', values);
  const Dense x = random_dense(p, applied.columns(), 1);
  const Dense y = call.beta == 0.0 ? Dense(applied.rows(), 1, {NAN, NAN}) : random_dense(p, applied.rows(), 1);

  const Layout layout{.padding = call.padding, .row_major = call.api == Api::cblas_row_major};
  const Matrix a = call.general ? Matrix(p, values, Part::all, layout)
                                : Matrix(p, with_nan_imaginary_diagonal(values), triangle_part(call.flag), layout);
  const Matrix stored_x = store_vector(p, x, call.x_increment);
  const Matrix stored_y = store_vector(p, y, call.y_increment);
  for (const Matrix* input : {&a, &stored_x}) call.alpha == 0.0 ? input->hide() : input->freeze();
  Arguments arguments = call.general ? Arguments{trans(call.flag), call.m} : Arguments{uplo(call.flag)};
  arguments.insert(arguments.end(),
                   {call.n, call.alpha, a, a.ld(), stored_x, call.x_increment, call.beta, stored_y, call.y_increment});
  blas(call.api, p, routine, arguments);

  Dense result = in_memory_order(stored_y.read(), call.y_increment);
  expect_componentwise_zero(p, x.rows(), {{call.alpha, {&applied, &x}}, {call.beta, {&y}}, {-1, {&result}}});
  return result;
}

TEST_EACH_PRECISION(matrix_vector_with_any_flag_and_increment) {
  for (int round = 0; round < 150; ++round) {
    check_level2(p, random_level2(p, pick({true, false}), random_int(1, 90), random_int(1, 90)));
  }
}

TEST_EACH_PRECISION(matrix_vector_at_block_edges) {
  std::vector<int> sizes = block_edges();
  sizes.push_back(on_gpu() ? 4100 : 2100);
  for (const int size : sizes) {
    check_level2(p, random_level2(p, true, size, random_int(1, 40)));
    check_level2(p, random_level2(p, true, random_int(1, 40), size));
    check_level2(p, random_level2(p, false, size, size));
  }
}

TEST_EACH_PRECISION(matrix_vector_offsets_may_pass_32_bits) {
  for (const bool general : {true, false}) {
    Level2 call = random_level2(p, general, 40, 40);
    call.padding = call.x_increment = 1 << 27;
    call.y_increment = -call.x_increment;
    check_level2(p, call);
  }
}

TEST_EACH_PRECISION(matrix_vector_with_zero_alpha_reads_no_input) {
  accept_routes("device|cpu");
  for (const bool general : {true, false}) {
    Level2 call = random_level2(p, general, 40, 30);
    call.alpha = 0;
    call.beta = 0.5;
    check_level2(p, call);
  }
}

TEST_EACH_PRECISION(matrix_vector_repeats_its_bits) {
  for (const bool general : {true, false}) {
    const Level2 call = random_level2(p, general, 700, 600);
    seed_random("operands");
    const Dense first = check_level2(p, call);
    seed_random("operands");
    CHECK(same_bits(first, check_level2(p, call)), "the results differ");
  }
}

}  // namespace
}  // namespace hoist::test
