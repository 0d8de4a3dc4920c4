#include "tests/support/dense.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace hoist::test {
namespace {

thread_local std::uint64_t random_state = 0;

// SplitMix64, because the standard distributions differ between C++ libraries.
std::uint64_t random_bits() {
  std::uint64_t bits = random_state += 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

double random_real() { return static_cast<double>(static_cast<std::int64_t>(random_bits())) * 0x1p-63; }

Value conjugate_if(bool conjugate, Value value) { return conjugate ? std::conj(value) : value; }

}  // namespace

Part triangle_part(char uplo, char diag) {
  if (diag == 'U') return uplo == 'L' ? Part::strictly_lower : Part::strictly_upper;
  return uplo == 'L' ? Part::lower : Part::upper;
}

Part transposed(Part part) {
  constexpr Part opposite[] = {Part::all, Part::upper, Part::lower, Part::strictly_upper, Part::strictly_lower};
  return opposite[static_cast<int>(part)];
}

std::pair<int, int> rows_in(Part part, int column, int rows) {
  const int diagonal = std::min(column, rows);
  const int below = std::min(column + 1, rows);
  const std::pair<int, int> ranges[] = {{0, rows}, {diagonal, rows}, {0, below}, {below, rows}, {0, diagonal}};
  return ranges[static_cast<int>(part)];
}

void seed_random(const std::string& name) {
  random_state = 0;
  for (const char letter : name) random_state = random_bits() + letter;
}

int random_int(int lowest, int highest) { return lowest + static_cast<int>(random_bits() % (highest - lowest + 1)); }

Value random_value(Precision p) { return p.round({random_real(), p.is_complex() ? random_real() : 0}); }

Dense random_dense(Precision p, int rows, int columns) {
  Dense a(rows, columns);
  for (Value& value : a) value = random_value(p);
  return a;
}

Dense random_hermitian(Precision p, int n) { return mirrored(random_dense(p, n, n), 'L', 'C'); }

Dense random_positive_definite(Precision p, int n) {
  // The eigenvalues of a random Hermitian matrix with such entries lie within 1.7 sqrt(n) of zero.
  Dense a = random_hermitian(p, n);
  for (int i = 0; i < n; ++i) a(i, i) = p.round(a(i, i) + 2 * std::sqrt(n) + 3.0);
  return a;
}

Dense random_triangles(Precision p, int n) {
  Dense a = scaled(p, 1 / std::sqrt(n), random_dense(p, n, n));
  for (int i = 0; i < n; ++i) a(i, i) = p.round(random_value(p) + pick({-3.0, 3.0}));
  return a;
}

Dense random_invertible(Precision p, int n) {
  Dense a = random_triangles(p, n);
  for (int j = 0; j < n; ++j) {
    const int other = random_int(j, n - 1);
    for (int i = 0; i < n; ++i) std::swap(a(i, j), a(i, other));
  }
  return a;
}

Dense identity(int rows, int columns) {
  Dense a(rows, columns);
  for (int i = 0; i < std::min(rows, columns); ++i) a(i, i) = 1;
  return a;
}

Dense op(char trans, const Dense& a) {
  if (trans == 'N') return a;
  Dense result(a.columns(), a.rows());
  for (int j = 0; j < a.columns(); ++j) {
    for (int i = 0; i < a.rows(); ++i) result(j, i) = conjugate_if(trans == 'C', a(i, j));
  }
  return result;
}

Dense block(const Dense& a, int row, int column, int rows, int columns) {
  Dense result(rows, columns);
  for (int j = 0; j < columns; ++j) {
    for (int i = 0; i < rows; ++i) result(i, j) = a(row + i, column + j);
  }
  return result;
}

Dense extended(const Dense& a, int rows) {
  Dense result(rows, a.columns(), {NAN, NAN});
  for (int j = 0; j < a.columns(); ++j) {
    for (int i = 0; i < a.rows(); ++i) result(i, j) = a(i, j);
  }
  return result;
}

Dense scaled(Precision p, Value factor, Dense a) {
  for (Value& value : a) value = p.round(factor * value);
  return a;
}

Dense triangular(Dense a, char uplo, char diag) {
  for (int j = 0; j < a.columns(); ++j) {
    const auto [first, end] = rows_in(transposed(triangle_part(uplo, 'U')), j, a.rows());
    for (int i = first; i < end; ++i) a(i, j) = 0;
    if (diag == 'U' && j < a.rows()) a(j, j) = 1;
  }
  return a;
}

Dense mirrored(Dense a, char uplo, char trans) {
  for (int j = 0; j < a.columns(); ++j) {
    const auto [first, end] = rows_in(triangle_part(uplo, 'U'), j, a.rows());
    for (int i = first; i < end; ++i) a(j, i) = conjugate_if(trans == 'C', a(i, j));
    if (trans == 'C') a(j, j) = a(j, j).real();
  }
  return a;
}

Dense with_nan_imaginary_diagonal(Dense a) {
  for (int i = 0; i < a.rows(); ++i) a(i, i).imag(NAN);
  return a;
}

bool is_finite(Value value) { return std::isfinite(value.real()) && std::isfinite(value.imag()); }

bool same_bits(const Dense& a, const Dense& b) {
  return a.rows() == b.rows() && a.columns() == b.columns() &&
         (a.begin() == a.end() ||
          std::memcmp(static_cast<const void*>(&*a.begin()), &*b.begin(), (a.end() - a.begin()) * sizeof(Value)) == 0);
}

}  // namespace hoist::test
