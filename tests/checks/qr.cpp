#include <algorithm>
#include <utility>

#include "tests/checks/lapack.hpp"
#include "tests/support/accuracy.hpp"

namespace hoist::test {
namespace {

using Wide = std::complex<long double>;

bool is_in_columns(Form form) { return form == Form::qr || form == Form::ql; }
std::string name_of(Form form) { return form_names.at(std::to_underlying(form)); }

Dense in_order(Form form, Dense a) {
  if (form == Form::ql || form == Form::rq) std::ranges::reverse(a);
  return a;
}

Dense in_form(Form form, const Dense& a) { return in_order(form, op(is_in_columns(form) ? 'N' : 'C', a)); }

// The reflectors of a factorisation, with NaN wherever orgqr and ormqr have nothing to read.
Dense reflectors_alone(const Output& qr, int columns) {
  Dense a(qr.a.rows(), columns, {NAN, NAN});
  for (int j = 0; j < qr.tau.rows(); ++j) {
    for (int i = j + 1; i < a.rows(); ++i) a(i, j) = qr.a(i, j);
  }
  return a;
}

long double squared_length_of_reflector(const Dense& a, int j) {
  const long double below = frobenius_norm(block(a, j + 1, j, a.rows() - j - 1, 1));
  return 1 + below * below;
}

// Q W, from the definition Q = H(1) ... H(k) with H = I - tau v v^H.
Dense times_q(const Output& qr, Dense w) {
  const int m = w.rows();
  for (int column = 0; column < w.columns(); ++column) {
    std::vector<Wide> x(&w(0, column), &w(0, column) + m);
    for (int j = qr.tau.rows() - 1; j >= 0; --j) {
      Wide along = x[j];
      for (int i = j + 1; i < m; ++i) along += Wide(std::conj(qr.a(i, j))) * x[i];
      along *= Wide(qr.tau(j, 0));
      x[j] -= along;
      for (int i = j + 1; i < m; ++i) x[i] -= Wide(qr.a(i, j)) * along;
    }
    for (int i = 0; i < m; ++i) w(i, column) = Value(x[i]);
  }
  return w;
}

// Checks that Q before = after, as seen along random directions: W^H before = (Q W)^H after.
void expect_q_maps(Precision p, const Output& qr, const Dense& before, const Dense& after) {
  const Dense w = random_dense(p, before.rows(), 2);
  const Dense w_adjoint = op('C', w);
  const Dense qw_adjoint = op('C', times_q(qr, w));
  expect_normwise_zero(p, std::sqrt(before.rows()) * frobenius_norm(before),
                       {{1, {&w_adjoint, &before}}, {-1, {&qw_adjoint, &after}}});
}

}  // namespace

Output geqrf(const Lapack& lapack, Form form, const Dense& a) {
  const Dense values = in_form(form, a);
  const Matrix stored = lapack.store(values);
  const Matrix tau = lapack.store(Dense(std::min(a.rows(), a.columns()), 1, {NAN, NAN}));
  const int info = lapack.call_with_workspace("ge" + name_of(form) + 'f',
                                              {values.rows(), values.columns(), stored, stored.ld(), tau}, a.columns());
  return {.info = info, .a = in_form(form, stored.read()), .tau = in_order(form, tau.read())};
}

Output orgqr(const Lapack& lapack, Form form, const Output& qr, int columns) {
  const Dense values = in_form(form, reflectors_alone(qr, columns));
  const Matrix stored = lapack.store(values);
  const Matrix tau = lapack.store(in_order(form, qr.tau));
  tau.freeze();
  const int info = lapack.call_with_workspace(
      "org" + name_of(form), {values.rows(), values.columns(), qr.tau.rows(), stored, stored.ld(), tau}, columns);
  return {info, in_form(form, stored.read())};
}

Output ormqr(const Lapack& lapack, Form form, char side, bool adjoint, const Output& qr, const Dense& c) {
  // LAPACK may change the reflectors for a moment, so they stay writable.
  const Matrix reflectors = lapack.store(in_form(form, reflectors_alone(qr, qr.tau.rows())));
  const Dense before = reflectors.read();
  const Matrix tau = lapack.store(in_order(form, qr.tau));
  const Matrix result = lapack.store(in_order(form, c));
  tau.freeze();
  const char trans = adjoint == is_in_columns(form) ? lapack.p.adjoint_flag() : 'N';
  const int info = lapack.call_with_workspace(
      "orm" + name_of(form),
      {side, trans, c.rows(), c.columns(), qr.tau.rows(), reflectors, reflectors.ld(), tau, result, result.ld()},
      side == 'L' ? c.columns() : c.rows());
  CHECK(same_bits(reflectors.read(), before), "the reflectors were changed");
  return {info, {0, 0}, in_order(form, result.read())};
}

Output gels(const Lapack& lapack, char trans, const Dense& a, const Dense& b) {
  const Matrix stored = lapack.store(a);
  const Matrix x = lapack.store(extended(b, std::max(a.rows(), a.columns())));
  const int rank = std::min(a.rows(), a.columns());
  const int info =
      lapack.call_with_workspace("gels", {trans, a.rows(), a.columns(), b.columns(), stored, stored.ld(), x, x.ld()},
                                 rank + std::max(rank, b.columns()));
  return {info, stored.read(), x.read()};
}

Output random_reflectors(Precision p, int rows, int count) {
  Output qr{.a = scaled(p, 1 / std::sqrt(rows), random_dense(p, rows, count)), .tau = Dense(count, 1)};
  for (int j = 0; j < count; ++j) {
    const Value turn = p.is_complex() ? std::polar(1.0, random_value(p).real()) : 1.0;
    qr.tau(j, 0) = p.round((1.0 + turn) / static_cast<double>(squared_length_of_reflector(qr.a, j)));
  }
  return qr;
}

void expect_qr(Precision p, const Dense& a, const Output& qr) {
  const double slack = 10 * std::sqrt(a.rows()) * p.epsilon();
  for (int j = 0; j < qr.tau.rows(); ++j) {
    const Value tau = qr.tau(j, 0);
    CHECK(qr.a(j, j).imag() == 0, "R(%d, %d) is not real", j, j);
    CHECK(tau == 0.0 || tau.real() >= 1 - slack, "reflector %d does not have LAPACK's sign", j);
    CHECK(std::abs(std::norm(tau) * squared_length_of_reflector(qr.a, j) - 2 * tau.real()) <= 2 * slack,
          "reflector %d is not unitary", j);
  }
  expect_q_maps(p, qr, triangular(qr.a, 'U'), a);
}

void expect_reflected(Precision p, char side, bool adjoint, const Output& qr, const Dense& c, const Dense& result) {
  if (side == 'R') return expect_reflected(p, 'L', !adjoint, qr, op('C', c), op('C', result));
  adjoint ? expect_q_maps(p, qr, result, c) : expect_q_maps(p, qr, c, result);
}

void expect_least_squares(Precision p, const Dense& a, const Dense& b, const Dense& x_and_residual) {
  const Dense x = block(x_and_residual, 0, 0, a.columns(), b.columns());
  const Dense adjoint = op('C', a);
  const long double size = frobenius_norm(a) * frobenius_norm(x) + frobenius_norm(b);
  expect_normwise_zero(p, frobenius_norm(a) * size, {{1, {&adjoint, &a, &x}}, {-1, {&adjoint, &b}}});

  // The rows below the solution have the length of the residual.
  Dense residual = product(a, block(x, 0, 0, x.rows(), 1));
  for (int i = 0; i < a.rows(); ++i) residual(i, 0) -= b(i, 0);
  const long double reported = frobenius_norm(block(x_and_residual, x.rows(), 0, a.rows() - x.rows(), 1));
  CHECK(std::abs(reported - frobenius_norm(residual)) <= 10 * std::sqrt(a.rows()) * p.epsilon() * size,
        "the residual's length is %Lg, not %Lg", frobenius_norm(residual), reported);
}

}  // namespace hoist::test
