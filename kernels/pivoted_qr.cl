// QR with column pivoting, in which each step needs the whole matrix up to date. It is bound by memory, so a step is
// one pass over the matrix.

#include "matrix.cl"
#include "reflector.cl"
#include "team.cl"

// One work-group swaps in the column of the largest norm from `col` on, and notes its number. It reflects A(col:, col)
// onto its first entry, and also gives the whole vector in `v`.
KERNEL make_reflector(MATRIX(a), const long col, MATRIX(v), MATRIX(tau), MATRIX_OF(Real, norms), __global int* swaps) {
  __local Real4 shared[GROUP];
  Real highest = -1;
  int chosen = col;
  FOR_OWN_ROWS(j, col, norms.rows) {
    if (AT(norms, j, 0) > highest) highest = AT(norms, j, 0), chosen = j;
  }
  chosen = index_of(group_highest(highest, chosen, shared));
  if (item_id() == 0) swaps[col] = chosen;

  int largest = 0;
  FOR_OWN_ROWS(i, 0, a.rows) {
    const T entry = AT(a, i, chosen);
    AT(a, i, chosen) = AT(a, i, col);
    AT(a, i, col) = entry;
    if (i > col) largest = max(largest, magnitude(entry));
  }
  barrier(CLK_GLOBAL_MEM_FENCE);
  const T alpha = AT(a, col, col);
  const int exponent = group_highest(exponent_of(largest), 0, shared).x;
  T squares = ZERO;
  FOR_OWN_ROWS(i, col + 1, a.rows) {
    const T x = AT(a, i, col) * power_of_two(-exponent);
    squares = times_plus(conjugate(x), x, squares);
  }
  const Reflector h = reflector_of(alpha, (Sum){group_total(squares, shared), exponent});
  barrier(CLK_GLOBAL_MEM_FENCE);
  FOR_OWN_ROWS(i, col, a.rows) {
    const T entry = times(AT(a, i, col) * power_of_two(-h.exponent), h.factor);
    AT(a, i, col) = i == col ? h.beta : entry;
    AT(v, i - col, 0) = i == col ? ONE : entry;
  }
  if (item_id() == 0) AT(tau, col, 0) = h.tau;
}

// C = H' C with a work-group for each column, whose length from the second row on goes to `norms`. With an empty v, C
// stays and the whole length counts.
KERNEL reflect_columns(MATRIX(c), MATRIX(v), MATRIX(tau), MATRIX_OF(Real, norms)) {
  __local Real4 shared[GROUP];
  const long j = get_group_id(0), top = c.rows - v.rows;
  const T factor = v.rows > 0 ? AT(tau, 0, 0) : ZERO;

  T product = ZERO;
  int largest = 0;
  FOR_OWN_ROWS(i, 0, c.rows) {
    const T entry = AT(c, i, j);
    if (i >= top) product = times_plus(conjugate(AT(v, i - top, 0)), entry, product);
    largest = max(largest, magnitude(entry));
  }
  const T left_weight = -times(conjugate(factor), group_total(product, shared));
  const int exponent = group_highest(exponent_of(largest), 0, shared).x;

  T squares = ZERO;
  FOR_OWN_ROWS(i, 0, c.rows) {
    T entry = AT(c, i, j);
    if (i >= top) entry = times_plus(AT(v, i - top, 0), left_weight, entry);
    AT(c, i, j) = entry;
    entry *= power_of_two(-exponent);
    if (i != top) squares = times_plus(conjugate(entry), entry, squares);
  }
  const Real norm = sqrt(real_part(group_total(squares, shared))) * power_of_two(exponent);
  if (item_id() == 0) AT(norms, j, 0) = norm;
}
