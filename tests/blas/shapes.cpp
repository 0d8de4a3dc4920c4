// Level 3 at every flag and at the sizes where blocking goes wrong.
#include "tests/checks/level3.hpp"
#include "tests/checks/routines.hpp"

namespace hoist::test {
namespace {

int small() { return random_int(1, 40); }

// Makes each of the routine's dimensions `size` in turn, and the others small.
void check_each_dimension(Precision p, const std::string& routine, int size) {
  Level3 call = random_level3(p, routine, small(), size, small());
  if (!call.has_side()) {
    check_level3(p, call);
    check_level3(p, random_level3(p, routine, small(), small(), size));
    if (routine == "gemm") check_level3(p, random_level3(p, routine, size, small(), small()));
    return;
  }
  for (const bool square_operand_is_large : {true, false}) {
    call = random_level3(p, routine, small(), small(), 0);
    ((call.side == 'L') == square_operand_is_large ? call.m : call.n) = size;
    check_level3(p, call);
  }
}

TEST_EACH_PRECISION(every_flag_through_every_interface) {
  for (const std::string& routine : level3_routines(p)) {
    for (const Api api : {Api::fortran, Api::cblas_column_major, Api::cblas_row_major}) {
      for (Level3 call : with_every_flag(p, random_level3(p, routine, 67, 45, 38))) {
        call.api = api;
        check_level3(p, call);
      }
    }
  }
}

TEST_EACH_PRECISION(every_flag_across_several_blocks) {
  for (const std::string& routine : level3_routines(p)) {
    for (Level3 call : with_every_flag(p, random_level3(p, routine, 150, 270, 70))) {
      if (call.has_side() && call.side == 'L') std::swap(call.m, call.n);
      check_level3(p, call);
    }
  }
}

TEST_EACH_PRECISION(flags_may_be_lower_case) {
  for (const std::string& routine : level3_routines(p)) {
    for (Level3 call : with_every_flag(p, random_level3(p, routine, 5, 6, 7))) {
      call.api = Api::fortran;
      call.lower_case = true;
      check_level3(p, call);
    }
  }
}

TEST_EACH_PRECISION(single_rows_and_columns) {
  for (const std::string& routine : level3_routines(p)) {
    for (int bits = 0; bits < 8; ++bits) {
      check_level3(p, random_level3(p, routine, bits & 1 ? 1 : 37, bits & 2 ? 1 : 21, bits & 4 ? 1 : 50));
    }
  }
}

TEST_EACH_PRECISION(solves_with_few_right_hand_sides) {
  for (const int count : {1, 8}) {
    for (Level3 call : with_every_flag(p, random_level3(p, "trsm", random_int(385, 420), count, 0))) {
      if (call.side == 'R') std::swap(call.m, call.n);
      check_level3(p, call);
    }
  }
}

TEST_EACH_PRECISION(sizes_at_block_edges) {
  for (const std::string& routine : level3_routines(p)) {
    for (const int size : block_edges()) check_each_dimension(p, routine, size);
  }
}

TEST_EACH_PRECISION(random_sizes) {
  for (const std::string& routine : level3_routines(p)) {
    for (int round = 0; round < (exhaustive() ? 30 : 6); ++round) {
      check_level3(p, random_level3(p, routine, random_int(1, 200), random_int(1, 200), random_int(1, 200)));
    }
  }
}

TEST_EACH_PRECISION(one_dimension_spans_several_strips) {
  for (const std::string& routine : level3_routines(p)) check_each_dimension(p, routine, random_int(2049, 2200));
  for (const char* routine : {"gemm", "symm", "trmm", "trsm"}) {
    check_routine(p, routine, {9001, 35, 20});
    check_routine(p, routine, {35, 9001, 20});
  }
}

// The rows of A go up with the strips, in an order that depends on the triangle.
TEST_EACH_PRECISION(a_triangular_output_spans_several_strips) {
  const int n = on_gpu() ? 3400 : 1150;
  for (const std::string& routine : level3_routines(p)) {
    const Level3 model = random_level3(p, routine, n, n + random_int(0, 255), on_gpu() ? 270 : 20);
    for (const Level3& call : with_every_flag(p, model)) {
      const bool is_repeat = call.trans_a == 'C' && !p.is_complex();
      if (call.has_triangular_output() && !is_repeat && call.trans_b == model.trans_b) check_level3(p, call);
    }
  }
}

TEST_EACH_PRECISION(small_output_with_very_long_k) {
  for (const std::string& routine : level3_routines(p)) {
    Level3 call = random_level3(p, routine, 9, 7, on_gpu() ? 300007 : 20011);
    if (routine == "her2k") call.alpha = {0.5, -0.75};  // mixes the imaginary part of a diagonal sum into the real one
    if (!call.has_side()) check_level3(p, call);
  }
}

TEST(one_column_may_be_larger_than_any_transfer_buffer) {
  const int length = 2200001;
  check_level3({'z'}, {.routine = "gemm", .m = length, .n = 1, .k = 1, .beta = 1});
  check_level3({'z'}, {.routine = "trsm", .m = length, .n = 1, .side = 'R'});
}

TEST_EACH_PRECISION(all_dimensions_large) {
  const int least = on_gpu() ? 2100 : 520;
  const auto large = [&] { return random_int(least, least + least / 4); };
  for (const std::string& routine : level3_routines(p)) {
    check_level3(p, random_level3(p, routine, large(), large(), large()));
  }
}

TEST_EACH_PRECISION(repeated_calls_give_the_same_bits) {
  for (const std::string& routine : level3_routines(p)) {
    for (const Shape shape : {Shape{270, 140, 300}, Shape{20, 20, 9000}}) {
      const Level3 call = random_level3(p, routine, shape.m, shape.n, shape.k);
      const Operands operands = random_operands(p, call);
      const Dense first = run_level3(p, call, operands);
      check_routine(p, "gemm", {90, 80, 70});  // leaves other data in the device's buffers
      CHECK(same_bits(first, run_level3(p, call, operands)), "the results differ");
    }
  }
}

}  // namespace
}  // namespace hoist::test
