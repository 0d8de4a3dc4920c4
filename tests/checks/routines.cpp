#include "tests/checks/routines.hpp"

#include <algorithm>

#include "tests/checks/level3.hpp"
#include "tests/support/accuracy.hpp"

namespace hoist::test {
namespace {

Output succeeded(Output output) {
  expect_info(output, 0);
  return output;
}

// The routines that take factors get OpenBLAS's, which also shows that the formats agree.
Lapack openblas(Precision p) { return {.p = p, .library = Library::openblas}; }

Output check_lu(const Lapack& lapack, const std::string& routine, Shape shape) {
  const Precision p = lapack.p;
  const auto [m, n, k] = shape;
  const Dense b = random_dense(p, n, k);
  if (routine == "getrf" || routine == "gesv") {
    const Dense a = random_dense(p, routine == "getrf" ? m : n, n);
    Output output = succeeded(routine == "getrf" ? getrf(lapack, a) : gesv(lapack, a, b));
    expect_lu(p, a, output);
    if (routine == "gesv") expect_solution(p, a, output.x, b);
    return output;
  }
  const Dense a = random_invertible(p, n);
  const Output lu = getrf(openblas(p), a);
  const char trans = pick({'N', 'T', 'C'});
  Output output = succeeded(routine == "getrs" ? getrs(lapack, trans, lu, b) : getri(lapack, lu));
  routine == "getrs" ? expect_solution(p, op(trans, a), output.x, b) : expect_inverse(p, a, output.a);
  return output;
}

Output check_cholesky(const Lapack& lapack, const std::string& routine, Shape shape) {
  const Precision p = lapack.p;
  const char uplo = pick({'L', 'U'});
  const Dense a = random_positive_definite(p, shape.n);
  const Dense b = random_dense(p, shape.n, shape.k);
  if (routine == "potrf" || routine == "posv") {
    const Dense stored = with_nan_imaginary_diagonal(a);
    Output output = succeeded(routine == "potrf" ? potrf(lapack, uplo, stored) : posv(lapack, uplo, stored, b));
    expect_cholesky(p, uplo, a, output.a);
    if (routine == "posv") expect_solution(p, a, output.x, b);
    return output;
  }
  const Dense factor = potrf(openblas(p), uplo, a).a;
  Output output = succeeded(routine == "potrs" ? potrs(lapack, uplo, factor, b) : potri(lapack, uplo, factor));
  routine == "potrs" ? expect_solution(p, a, output.x, b) : expect_inverse(p, a, mirrored(output.a, uplo, 'C'));
  return output;
}

Output check_lauum(const Lapack& lapack, const std::string& /*routine*/, Shape shape) {
  const char uplo = pick({'L', 'U'});
  const Dense a = triangular(random_hermitian(lapack.p, shape.n), uplo);
  Output output = succeeded(lauum(lapack, uplo, a));
  for (int i = 0; i < shape.n; ++i) CHECK(output.a(i, i).imag() == 0, "diagonal entry %d is not real", i);
  const Dense upper = op(uplo == 'U' ? 'N' : 'C', a);
  const Dense lower = op('C', upper);
  const Dense whole = mirrored(output.a, uplo, 'C');
  expect_componentwise_zero(lapack.p, shape.n, {{1, {&upper, &lower}}, {-1, {&whole}}});
  return output;
}

Output check_triangular(const Lapack& lapack, const std::string& routine, Shape shape) {
  const Precision p = lapack.p;
  const char uplo = pick({'L', 'U'});
  const char diag = pick({'N', 'U'});
  const Dense a = triangular(random_triangles(p, shape.n), uplo, diag);
  if (routine == "trtri") {
    Output output = succeeded(trtri(lapack, uplo, diag, a));
    expect_inverse(p, a, output.a);
    return output;
  }
  const char trans = pick({'N', 'T', 'C'});
  const Dense b = random_dense(p, shape.n, shape.k);
  Output output = succeeded(trtrs(lapack, uplo, trans, diag, a, b));
  const Dense applied = op(trans, a);
  expect_componentwise_zero(p, shape.n, {{1, {&applied, &output.x}}, {-1, {&b}}});
  return output;
}

// The system is m x n, whichever way it is stored.
Output check_gels(const Lapack& lapack, const std::string& /*routine*/, Shape shape) {
  const Precision p = lapack.p;
  const auto [m, n, k] = shape;
  const int rank = std::min(m, n);
  Dense system = scaled(p, 1 / std::sqrt(std::max(m, n)), random_dense(p, m, n));
  for (int i = 0; i < rank; ++i) system(i, i) = p.round(system(i, i) + 3.0);
  // A solution in the row space is the shortest one.
  const Dense shortest = m < n ? product(op('C', system), random_dense(p, m, k)) : Dense(0, 0);
  const Dense b = m < n ? scaled(p, 1, product(system, shortest)) : random_dense(p, m, k);
  const char trans = pick({'N', p.adjoint_flag()});
  const Dense a = op(trans, system);
  Output output = succeeded(gels(lapack, trans, a, b));
  if (m < n) {
    expect_normwise_zero(p, std::sqrt(n) * frobenius_norm(shortest), {{1, {&output.x}}, {-1, {&shortest}}});
  } else {
    expect_least_squares(p, system, b, output.x);
  }

  // A is left factored: its triangle has the same Gram matrix.
  const char upright = a.rows() >= a.columns() ? 'N' : 'C';
  const Dense tall = op(upright, a);
  const Dense tall_adjoint = op('C', tall);
  const Dense r = triangular(block(op(upright, output.a), 0, 0, rank, rank), 'U');
  const Dense r_adjoint = op('C', r);
  const long double size = frobenius_norm(a);
  expect_normwise_zero(p, 2 * size * size, {{1, {&tall_adjoint, &tall}}, {-1, {&r_adjoint, &r}}});
  return output;
}

struct Family {
  Words routines;
  Output (*check)(const Lapack&, const std::string&, Shape);
};

std::vector<Family> families() {
  return {{{"getrf", "getrs", "gesv", "getri"}, check_lu},
          {{"potrf", "potrs", "posv", "potri"}, check_cholesky},
          {{"lauum"}, check_lauum},
          {{"trtrs", "trtri"}, check_triangular},
          {{"geqrf", "gelqf", "orgqr", "orglq", "ormqr", "ormlq"}, check_orthogonal},
          {{"gels"}, check_gels}};
}

bool is_among(const Words& words, const std::string& word) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

}  // namespace

Output check_orthogonal(const Lapack& lapack, const std::string& routine, Shape shape) {
  const Precision p = lapack.p;
  const auto [m, n, k] = shape;
  const auto form = Form(std::ranges::find_if(form_names, [&](const char* name) { return routine.contains(name); }) -
                         form_names.begin());
  if (routine.starts_with("ge")) {
    const Dense a = random_dense(p, m, n);
    Output output = succeeded(geqrf(lapack, form, a));
    expect_qr(p, a, output);
    return output;
  }
  const int columns = std::min(m, n);
  if (routine.starts_with("org")) {
    const Output qr = random_reflectors(p, m, pick({columns, columns, random_int(1, columns)}));
    Output output = succeeded(orgqr(lapack, form, qr, columns));
    expect_reflected(p, 'L', false, qr, identity(m, columns), output.a);
    return output;
  }
  const Output qr = random_reflectors(p, m, columns);
  const char side = pick({'L', 'R'});
  const bool adjoint = pick({false, true});
  const Dense c = side == 'L' ? random_dense(p, m, k) : random_dense(p, k, m);
  Output output = succeeded(ormqr(lapack, form, side, adjoint, qr, c));
  expect_reflected(p, side, adjoint, qr, c, output.x);
  return output;
}

Words lapack_routines() {
  Words all;
  for (const Family& family : families()) all.insert(all.end(), family.routines.begin(), family.routines.end());
  return all;
}

bool takes_rectangles(const std::string& routine) {
  return routine == "getrf" || routine == "gels" || routine.contains('q');
}

Lapack random_lapack(Precision p) {
  return {p, {.padding = pick({0, 1, 3, 64})}, Library::hoist, pick({false, true}), pick({false, false, true})};
}

Output check_lapack(const Lapack& lapack, const std::string& routine, Shape shape) {
  for (const Family& family : families()) {
    if (is_among(family.routines, routine)) return family.check(lapack, routine, shape);
  }
  fail_at(__FILE__, __LINE__, "no routine is named " + routine);
}

Output check_routine(Precision p, const std::string& routine, Shape shape) {
  if (is_among(lapack_routines(), routine)) return check_lapack(random_lapack(p), routine, shape);
  if (is_among(whole_routines(), routine)) return check_whole(random_lapack(p), routine, shape);
  Level3 call = random_level3(p, routine, shape.m, shape.n, shape.k);
  call.beta = -0.5;  // so that a part which is computed twice shows
  // The smaller dimension is the square operand's, so that a long shape stays cheap.
  if (shape.m != shape.n) call.side = shape.m < shape.n ? 'L' : 'R';
  return {0, check_level3(p, call)};
}

void check_singular_lu(Precision p, int m, int n, int column) {
  Dense a = random_dense(p, m, n);
  for (int i = 0; i < m; ++i) a(i, column) = a(i, n - 1) = 0;
  const Output lu = getrf({p}, a);
  expect_info(lu, column + 1);
  expect_lu(p, a, lu);
}

void check_indefinite_cholesky(Precision p, char uplo, int n, int column) {
  Dense a = random_positive_definite(p, n);
  a(n - 1, n - 1) = -1;
  a(column, column) = pick({0.0, -1.0});
  const Output output = potrf({p}, uplo, a);
  expect_info(output, column + 1);
  // Octave's [R, p] = chol(A) returns this leading factor.
  expect_cholesky(p, uplo, block(a, 0, 0, column, column), block(output.a, 0, 0, column, column));
}

std::vector<int> block_edges(int limit) {
  std::vector<int> sizes;
  for (int size = 4; size <= limit; size *= 2) sizes.insert(sizes.end(), {size - 1, size, size + 1});
  return sizes;
}

}  // namespace hoist::test
