// LU, Cholesky and triangular routines. Those that start from factors are given random ones, which define the matrix.
#include <algorithm>

#include "trials/trial.hpp"

namespace hoist::trials {
namespace {

std::vector<int> random_pivots(Index n) {
  std::vector<int> pivots(n);
  for (Index i = 0; i < n; ++i) {
    pivots[i] = static_cast<int>(i + 1 + static_cast<Index>(0x1p31 * std::abs(uniform(0, i))) % (n - i));
  }
  return pivots;
}

LinearMap lu_product(const Matrix& factors, const std::vector<int>& pivots) {
  const Index steps = std::min(factors.rows, factors.cols);
  return permutation(factors.rows, pivots) * triangle(factors.corner(factors.rows, steps), 'L', 'U') *
         triangle(factors.corner(steps, factors.cols), 'U');
}

LinearMap cholesky_product(const Matrix& factor, char uplo) {
  const LinearMap stored = triangle(factor, uplo);
  return on_side(uplo == 'L' ? 'L' : 'R', stored, adjoint(stored));
}

double solve_residual(Trial& trial, const LinearMap& a, const Matrix& solved) {
  return trial.residual(a * dense(solved), dense(trial.original(solved)));
}

double inverse_residual(const Trial& trial, const LinearMap& a, const LinearMap& inverse) {
  return trial.residual(inverse * a, identity(a.rows, a.rows));
}

Matrix updated_triangle(Trial& trial, const Case& call) {
  return trial.updated(call.n, call.n, Fill::definite, Band::triangle(call.flags[0]));
}

double getrf(Trial& trial, const Case& call) {
  const Index steps = std::min(call.m, call.n);
  const Matrix a = trial.updated(call.m, call.n);
  std::vector<int> pivots(steps);
  trial.run({call.m, call.n, a, Array(pivots.data()), Info{}});
  return trial.residual(dense(trial.original(a)), lu_product(a, pivots));
}

double getrs(Trial& trial, const Case& call) {
  const char trans = call.flags[0];
  const Matrix factors = trial.input(call.n, call.n, Fill::dominant);
  const Matrix b = trial.updated(call.n, call.k);
  std::vector<int> pivots = random_pivots(call.n);
  trial.run({trans, call.n, call.k, factors, Array(pivots.data()), b, Info{}});
  return solve_residual(trial, op(trans, lu_product(factors, pivots)), b);
}

double gesv(Trial& trial, const Case& call) {
  const Matrix a = trial.updated(call.n, call.n);
  const Matrix b = trial.updated(call.n, call.k);
  std::vector<int> pivots(call.n);
  trial.run({call.n, call.k, a, Array(pivots.data()), b, Info{}});
  const LinearMap before = dense(trial.original(a));
  return std::max(trial.residual(before, lu_product(a, pivots)), solve_residual(trial, before, b));
}

double getri(Trial& trial, const Case& call) {
  const Matrix a = trial.updated(call.n, call.n, Fill::dominant);
  std::vector<int> pivots = random_pivots(call.n);
  trial.run({call.n, a, Array(pivots.data()), Workspace{}, Info{}});
  return inverse_residual(trial, lu_product(trial.original(a), pivots), dense(a));
}

double potrf(Trial& trial, const Case& call) {
  const char uplo = call.flags[0];
  const Matrix a = updated_triangle(trial, call);
  trial.run({uplo, call.n, a, Info{}});
  return trial.residual(mirrored(trial.original(a), uplo), cholesky_product(a, uplo));
}

double potrs(Trial& trial, const Case& call) {
  const char uplo = call.flags[0];
  const Matrix factor = trial.input(call.n, call.n, Fill::definite);
  const Matrix b = trial.updated(call.n, call.k);
  trial.run({uplo, call.n, call.k, factor, b, Info{}});
  return solve_residual(trial, cholesky_product(factor, uplo), b);
}

double posv(Trial& trial, const Case& call) {
  const char uplo = call.flags[0];
  const Matrix a = updated_triangle(trial, call);
  const Matrix b = trial.updated(call.n, call.k);
  trial.run({uplo, call.n, call.k, a, b, Info{}});
  const LinearMap before = mirrored(trial.original(a), uplo);
  return std::max(trial.residual(before, cholesky_product(a, uplo)), solve_residual(trial, before, b));
}

double potri(Trial& trial, const Case& call) {
  const char uplo = call.flags[0];
  const Matrix a = updated_triangle(trial, call);
  trial.run({uplo, call.n, a, Info{}});
  return inverse_residual(trial, cholesky_product(trial.original(a), uplo), mirrored(a, uplo));
}

double lauum(Trial& trial, const Case& call) {
  const char uplo = call.flags[0];
  const Matrix a = updated_triangle(trial, call);
  trial.run({uplo, call.n, a, Info{}});
  const LinearMap factor = triangle(trial.original(a), uplo);
  return trial.residual(on_side(uplo == 'U' ? 'L' : 'R', factor, adjoint(factor)), mirrored(a, uplo));
}

double trtrs(Trial& trial, const Case& call) {
  const auto [uplo, trans, diag, unused, end] = call.flags;
  const Matrix a = trial.input(call.n, call.n, Fill::dominant);
  const Matrix b = trial.updated(call.n, call.k);
  trial.run({uplo, trans, diag, call.n, call.k, a, b, Info{}});
  return solve_residual(trial, op(trans, triangle(a, uplo, diag)), b);
}

double trtri(Trial& trial, const Case& call) {
  const char uplo = call.flags[0];
  const char diag = call.flags[1];
  const Matrix a = trial.updated(call.n, call.n, Fill::dominant, Band::triangle(uplo, diag == 'U'));
  trial.run({uplo, diag, call.n, a, Info{}});
  return inverse_residual(trial, triangle(trial.original(a), uplo, diag), triangle(a, uplo, diag));
}

}  // namespace

constinit const Recipe getrf_trial{"", "mn", getrf};
constinit const Recipe getrs_trial{"NTC", "nr", getrs};
constinit const Recipe gesv_trial{"", "nr", gesv};
constinit const Recipe getri_trial{"", "n", getri};
constinit const Recipe potrf_trial{"LU", "n", potrf};
constinit const Recipe potrs_trial{"LU", "nr", potrs};
constinit const Recipe posv_trial{"LU", "nr", posv};
constinit const Recipe potri_trial{"LU", "n", potri};
constinit const Recipe lauum_trial{"LU", "n", lauum};
constinit const Recipe trtrs_trial{"LU NTC NU", "nr", trtrs};
constinit const Recipe trtri_trial{"LU NU", "n", trtri};

}  // namespace hoist::trials
