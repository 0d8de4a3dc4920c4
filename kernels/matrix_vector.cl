// The partial sums of gemv and symv, which `combine` adds up in a fixed order.

#include "vector_tiles.cl"

// With no slots there is only A x, and with nothing but slots only A' x.
KERNEL matrix_vector(MATRIX(a), MATRIX(x), MATRIX(sums), const long run_length, const long slots) {
  __local Exchange exchange;
  multiply_run(PASS(a), PASS(x), run_of(a, get_group_id(0), run_length), false, PASS(sums),
               get_group_id(0) % max(slots, 1L), slots, sums.cols > slots, slots > 0, &exchange);
}
