#include "tests/schur/drivers.hpp"

#include <algorithm>
#include <thread>

#include "tests/support/accuracy.hpp"

namespace hoist::test {
namespace {

const Value unset{NAN, NAN};

Dense vectors_for(char job, int n) { return job == 'V' ? Dense(n, n, unset) : Dense(1, 1); }
Dense read_if(char job, const Matrix& vectors) { return job == 'V' ? vectors.read() : Dense(0, 0); }

struct Selection {
  Precision p;
  std::function<bool(Value)> select;
  std::thread::id thread;
} selection;

int call_select(const void* first, const void* imaginary) {
  CHECK(std::this_thread::get_id() == selection.thread, "select was called on another thread");
  const Precision p = selection.p;
  return selection.select(p.load(first) + Value(0, p.is_complex() ? 0 : p.load(imaginary).real())) ? 1 : 0;
}

void expect_pairs_in_order(Precision p, const Values& values) {
  for (std::size_t i = 0; !p.is_complex() && i < values.size(); ++i) {
    if (values[i].imag() == 0) continue;
    CHECK(values[i].imag() > 0 && i + 1 < values.size() && values[i + 1] == std::conj(values[i]),
          "eigenvalue %zu does not begin a pair", i);
    ++i;
  }
}

void expect_normalised(Precision p, const Dense& vectors) {
  for (int j = 0; j < vectors.columns(); ++j) {
    const Dense v = block(vectors, 0, j, vectors.rows(), 1);
    CHECK(std::abs(frobenius_norm(v) - 1) <= 10 * p.epsilon(), "vector %d has the length %Lg", j, frobenius_norm(v));
    double largest = 0;
    double largest_real = 0;
    for (const Value entry : v) {
      largest = std::max(largest, std::abs(entry));
      if (entry.imag() == 0) largest_real = std::max(largest_real, std::abs(entry));
    }
    CHECK(largest_real >= largest * (1 - 8 * p.epsilon()), "the largest entry of vector %d is not real", j);
  }
}

}  // namespace

StoredValues::StoredValues(const Lapack& lapack, int n)
    : p_(lapack.p), first_(lapack.store(Dense(n, 1, unset))), imaginary_(lapack.store(Dense(n, 1))) {}

Arguments StoredValues::between(Arguments before, const Arguments& after) const {
  before.emplace_back(first_);
  if (!p_.is_complex()) before.emplace_back(imaginary_);
  before.insert(before.end(), after.begin(), after.end());
  return before;
}

Values StoredValues::read() const {
  const Dense first = first_.read();
  const Dense imaginary = imaginary_.read();
  Values values(first.begin(), first.end());
  for (int i = 0; !p_.is_complex() && i < first.rows(); ++i) values[i].imag(imaginary(i, 0).real());
  return values;
}

Eigensystem geev(const Lapack& lapack, const std::string& jobs, const Dense& a) {
  const int n = a.rows();
  const bool complex = lapack.p.is_complex();
  const Matrix stored = lapack.store(a);
  const StoredValues values(lapack, n);
  const Matrix left = lapack.store(vectors_for(jobs[0], n));
  const Matrix right = lapack.store(vectors_for(jobs[1], n));
  const Matrix real_work = lapack.store(Dense(n, 1));
  const int info = lapack.call_with_workspace(
      "geev", values.between({jobs[0], jobs[1], n, stored, stored.ld()}, {left, left.ld(), right, right.ld()}),
      (complex        ? 2
       : jobs == "NN" ? 3
                      : 4) *
          n,
      complex ? Arguments{real_work} : Arguments{});
  return {info, values.read(), stored.read(), read_if(jobs[0], left), read_if(jobs[1], right)};
}

Eigensystem geevx(const Lapack& lapack, char balance, const std::string& jobs, char sense, const Dense& a) {
  const int n = a.rows();
  const Precision real = lapack.p.real();
  const Matrix stored = lapack.store(a);
  const StoredValues values(lapack, n);
  const Matrix left = lapack.store(vectors_for(jobs[0], n));
  const Matrix right = lapack.store(vectors_for(jobs[1], n));
  const Matrix factors(real, Dense(n, 1, NAN));
  const Matrix norm(real, Dense(1, 1, NAN));
  const Matrix of_values(real, Dense(n, 1));
  const Matrix of_vectors(real, Dense(n, 1));
  const Matrix more_work = lapack.store(Dense(2 * n, 1));
  int first = 0;
  int last = 0;
  const int least = lapack.p.is_complex()          ? 2 + (sense == 'V' || sense == 'B' ? n : 0)
                    : sense == 'V' || sense == 'B' ? n + 6
                    : jobs == "NN"                 ? 2
                                                   : 3;
  const int info = lapack.call_with_workspace(
      "geevx",
      values.between({balance, jobs[0], jobs[1], sense, n, stored, stored.ld()},
                     {left, left.ld(), right, right.ld(), &first, &last, factors, norm, of_values, of_vectors}),
      least * n, {more_work});
  return {info,  values.read(), stored.read(),  read_if(jobs[0], left),   read_if(jobs[1], right), 0,
          first, last,          factors.read(), norm.read()(0, 0).real(), of_values.read(),        of_vectors.read()};
}

Eigensystem gees(const Lapack& lapack, char job, const Dense& a, const std::function<bool(Value)>& select, char sense) {
  const int n = a.rows();
  const bool complex = lapack.p.is_complex();
  const Matrix stored = lapack.store(a);
  const StoredValues values(lapack, n);
  const Matrix z = lapack.store(vectors_for(job, n));
  const Matrix of_values(lapack.p.real(), Dense(1, 1));
  const Matrix of_vectors(lapack.p.real(), Dense(1, 1));
  const int integers = n * n / 4 + 1;
  const Matrix more_work = lapack.store(Dense(n + integers, 1));
  std::vector<int> flags(n);
  int count = -1;
  selection = {lapack.p, select, std::this_thread::get_id()};
  Arguments before{job, select ? 'S' : 'N', reinterpret_cast<void*>(call_select), n, stored, stored.ld(), &count};
  Arguments after{z, z.ld()};
  Arguments last{flags};
  if (sense != 0) {
    before.insert(before.begin() + 3, sense);
    after.insert(after.end(), {of_values, of_vectors});
    if (!complex) last.insert(last.begin(), integers);
  }
  if (sense != 0 || complex) last.insert(last.begin(), more_work);
  const int least = std::max((complex ? 2 : 3) * n, sense != 0 && sense != 'N' ? (complex ? 0 : n) + n * n / 2 : 0);
  const int info =
      lapack.call_with_workspace(sense != 0 ? "geesx" : "gees", values.between(before, after), least, last);
  return {.info = info,
          .values = values.read(),
          .a = stored.read(),
          .right = read_if(job, z),
          .count = count,
          .of_values = of_values.read(),
          .of_vectors = of_vectors.read()};
}

Dense complex_vectors(Precision p, const Values& values, const Dense& vectors) {
  Dense result = vectors;
  for (int j = 0; !p.is_complex() && j < vectors.columns(); ++j) {
    for (int i = 0; values[j].imag() > 0 && i < vectors.rows(); ++i) {
      result(i, j) = {vectors(i, j).real(), vectors(i, j + 1).real()};
      result(i, j + 1) = std::conj(result(i, j));
    }
  }
  return result;
}

void expect_vectors(Precision p, const Dense& a, const Values& values, const Dense& vectors, bool left) {
  const Dense v = complex_vectors(p, values, vectors);
  const Dense matrix = op(left ? 'C' : 'N', a);
  Dense d(v.columns(), v.columns());
  for (int j = 0; j < v.columns(); ++j) d(j, j) = left ? std::conj(values[j]) : values[j];
  expect_normwise_zero(p, frobenius_norm(a) * frobenius_norm(v), {{1, {&matrix, &v}}, {-1, {&v, &d}}});
}

void expect_eigensystem(Precision p, const Dense& a, const Eigensystem& result) {
  CHECK(result.info == 0 && std::ranges::all_of(result.values, is_finite), "info is %d", result.info);
  expect_pairs_in_order(p, result.values);
  for (const Dense* vectors : {&result.left, &result.right}) {
    if (vectors->rows() == 0) continue;
    expect_vectors(p, a, result.values, *vectors, vectors == &result.left);
    expect_normalised(p, complex_vectors(p, result.values, *vectors));
  }
}

void expect_schur_form(Precision p, const Dense& a, const Values& values, const Dense& t, const Dense& z) {
  const int n = a.rows();
  expect_pairs_in_order(p, values);
  for (int j = 0; j < n; ++j) {
    const bool begins_pair = !p.is_complex() && values[j].imag() > 0;
    CHECK(t(j, j) == (p.is_complex() ? values[j] : values[j].real()), "T(%d, %d) is not its eigenvalue", j, j);
    for (int i = j + (begins_pair ? 2 : 1); i < n; ++i) CHECK(t(i, j) == 0.0, "T(%d, %d) is not zero", i, j);
    if (!begins_pair) continue;
    const double above = t(j, j + 1).real();
    const double below = t(j + 1, j).real();
    CHECK((above < 0) != (below < 0) &&
              std::abs(std::sqrt(std::abs(above)) * std::sqrt(std::abs(below)) - values[j].imag()) <=
                  8 * p.epsilon() * std::max(values[j].imag(), p.smallest_normal()),
          "the block at %d is not in standard form", j);
  }
  if (z.rows() == 0) return;
  const Dense adjoint = op('C', z);
  const Dense one = identity(n, n);
  expect_normwise_zero(p, std::sqrt(n) * frobenius_norm(a), {{1, {&a, &z}}, {-1, {&z, &t}}});
  expect_normwise_zero(p, n, {{1, {&adjoint, &z}}, {-1, {&one}}});
}

double distance(const Values& values, const Values& others) {
  double worst = 0;
  for (const Value value : values) {
    double nearest = INFINITY;
    for (const Value other : others) nearest = std::min(nearest, std::abs(value - other));
    worst = std::max(worst, nearest);
  }
  return worst;
}

}  // namespace hoist::test
