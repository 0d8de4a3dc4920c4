#include "tests/support/accuracy.hpp"

#include <algorithm>

#include "tests/support/test.hpp"

namespace hoist::test {
namespace {

// The x87 format also has the range for any product of doubles.
using Real = long double;

// Below this many multiplications, every entry is checked by itself.
constexpr double affordable_work = 4e5;

// LAPACK's own testers accept 30.
constexpr Real normwise_limit = 10;

// A computed entry, beside the same computation on absolute values.
struct Entry {
  Real real = 0;
  Real imag = 0;
  Real magnitude = 0;

  void add_product(Value a, const Entry& x) {
    real += a.real() * x.real - a.imag() * x.imag;
    imag += a.real() * x.imag + a.imag() * x.real;
    magnitude += (std::abs(Real{a.real()}) + std::abs(a.imag())) * x.magnitude;
  }
  Real size() const { return std::sqrt(real * real + imag * imag); }
};
using Column = std::vector<Entry>;

Column times(const Dense& a, const Column& x) {
  Column y(a.rows());
  // A few columns at a time, because loading and storing an extended sum costs more than the arithmetic.
  constexpr int batch = 16;
  for (int first = 0; first < a.columns(); first += batch) {
    for (int i = 0; i < a.rows(); ++i) {
      Entry sum = y[i];
      for (int j = first; j < std::min(first + batch, a.columns()); ++j) sum.add_product(a(i, j), x[j]);
      y[i] = sum;
    }
  }
  return y;
}

Column column_of(const Dense& a, int j) {
  Column y(a.rows());
  for (int i = 0; i < a.rows(); ++i) y[i].add_product(a(i, j), {1, 0, 1});
  return y;
}

// Errors that are summed with random signs add up like a Euclidean norm, so that is the magnitude of each row.
Column signed_row_sums(const Dense& a, const std::vector<int>& signs) {
  Column y(a.rows());
  for (int j = 0; j < a.columns(); ++j) {
    for (int i = 0; i < a.rows(); ++i) {
      const Real real = a(i, j).real();
      const Real imag = a(i, j).imag();
      y[i] = {y[i].real + signs[j] * real, y[i].imag + signs[j] * imag, y[i].magnitude + real * real + imag * imag};
    }
  }
  for (Entry& entry : y) entry.magnitude = std::sqrt(entry.magnitude);
  return y;
}

// The sum of the terms, after `reduce` has turned the last matrix of each into a column.
template <typename Reduce>
Column evaluate(std::initializer_list<Term> terms, Reduce reduce) {
  Column sum((*terms.begin()->matrices.begin())->rows());
  for (const Term& term : terms) {
    if (term.factor == 0.0) continue;  // as in BLAS, its matrices may then hold NaN
    auto matrix = std::rbegin(term.matrices);
    Column y = reduce(**matrix);
    while (++matrix != std::rend(term.matrices)) y = times(**matrix, y);
    for (std::size_t i = 0; i < sum.size(); ++i) sum[i].add_product(term.factor, y[i]);
  }
  return sum;
}

int columns_of(std::initializer_list<Term> terms) { return (*std::rbegin(terms.begin()->matrices))->columns(); }

bool needs_probing(std::initializer_list<Term> terms) {
  double work = 0;
  for (const Term& term : terms) {
    for (std::size_t i = 0; i + 1 < term.matrices.size(); ++i) {
      work += static_cast<double>(term.matrices.begin()[i]->rows()) * term.matrices.begin()[i]->columns();
    }
  }
  return columns_of(terms) > 1 && work * columns_of(terms) > affordable_work;
}

Column exact_column(std::initializer_list<Term> terms, int j) {
  return evaluate(terms, [j](const Dense& a) { return column_of(a, j); });
}

Column probe(std::initializer_list<Term> terms) {
  std::vector<int> signs(columns_of(terms));
  for (int& sign : signs) sign = pick({-1, 1});
  return evaluate(terms, [&](const Dense& a) { return signed_row_sums(a, signs); });
}

}  // namespace

void expect_componentwise_zero(Precision p, int length, std::initializer_list<Term> terms) {
  // Long sums are held to the square root of the worst case, which rounding errors of mixed signs stay far below.
  const Real roundings = (p.is_complex() ? 2 : 1) * (std::min<Real>(length, 4 * std::sqrt(length)) + 4);
  const auto expect_small = [&](const Column& errors, Real entries, const std::string& where) {
    const Real underflow = entries * p.smallest_normal();
    for (std::size_t i = 0; i < errors.size(); ++i) {
      const Real bound = roundings * p.epsilon() * (errors[i].magnitude + underflow);
      CHECK(errors[i].size() <= bound && std::isfinite(bound), "error %Lg exceeds %Lg in row %zu of %s",
            errors[i].size(), bound, i, where.c_str());
    }
  };
  if (needs_probing(terms)) return expect_small(probe(terms), columns_of(terms), "a probe");
  for (int j = 0; j < columns_of(terms); ++j) expect_small(exact_column(terms, j), 1, text("column %d", j));
}

void expect_normwise_zero(Precision p, Real scale, std::initializer_list<Term> terms) {
  // The squared length of a probe is the squared Frobenius norm on average.
  const bool probing = needs_probing(terms);
  Real squares = 0;
  for (int j = 0; j < (probing ? 1 : columns_of(terms)); ++j) {
    for (const Entry& entry : probing ? probe(terms) : exact_column(terms, j)) squares += entry.size() * entry.size();
  }
  const Real residual = std::sqrt(squares);
  CHECK(residual <= normwise_limit * scale * p.epsilon() && std::isfinite(residual), "the residual ratio is %Lg",
        residual / (scale * p.epsilon()));
}

Real frobenius_norm(const Dense& a) {
  Real squares = 0;
  for (const Value value : a) squares += Real{value.real()} * value.real() + Real{value.imag()} * value.imag();
  return std::sqrt(squares);
}

Dense product(const Dense& a, const Dense& b) {
  Dense c(a.rows(), b.columns());
  for (int j = 0; j < c.columns(); ++j) {
    const Column column = times(a, column_of(b, j));
    for (int i = 0; i < c.rows(); ++i) c(i, j) = Value(column[i].real, column[i].imag);
  }
  return c;
}

}  // namespace hoist::test
