// Condition estimates. The triangles have no positive entry off the diagonal, so no inverse has a negative one. The
// estimate is then exact, and the true norm is the largest entry of one solve.
#include <algorithm>

#include "trials/trial.hpp"

namespace hoist::trials {
namespace {

using Vector = std::vector<long double>;

Matrix inverse_positive(Trial& trial, Index n) {
  const Matrix a = trial.input(n, n, Fill::definite);
  parallel_for(n, n, [&](Index begin, Index end) {
    for (Index j = begin; j < end; ++j) {
      for (Index i = 0; i < n; ++i) a.set(i, j, std::abs(a.at(i, j).real()) * (i == j ? 1 : -1));
    }
  });
  return a;
}

Vector solved(const Matrix& a, char uplo, char diag, bool transposed, Vector x) {
  for (Index step = 0; step < a.rows; ++step) {
    const Index j = (uplo == 'L') != transposed ? step : a.rows - 1 - step;
    const Index begin = uplo == 'L' ? j + 1 : 0;
    const Index end = uplo == 'L' ? a.rows : j;
    for (Index i = begin; transposed && i < end; ++i) x[j] -= a.at(i, j).real() * x[i];
    if (diag == 'N') x[j] /= a.at(j, j).real();
    for (Index i = begin; !transposed && i < end; ++i) x[i] -= a.at(i, j).real() * x[j];
  }
  return x;
}

// Runs the routine, whose last arguments are the same for all, and compares with the true value.
double judge(Trial& trial, Arguments arguments, Index n, double norm, const Vector& sums_of_inverse,
             bool has_more_work = true) {
  const Matrix reciprocal = trial.real_output(1);
  arguments.insert(arguments.end(), {Array(reciprocal), trial.scratch(4 * n),
                                     has_more_work ? Argument(trial.scratch(2 * n)) : Omitted{}, Info{}});
  trial.run(arguments);
  return trial.in_units(
      std::abs(static_cast<double>(reciprocal.at(0).real() * norm * std::ranges::max(sums_of_inverse) - 1)));
}

double gecon(Trial& trial, const Case& call) {
  const Matrix a = inverse_positive(trial, call.n);
  const Vector ones(call.n, 1);
  const Vector sums = call.flags[0] == 'O' ? solved(a, 'L', 'U', true, solved(a, 'U', 'N', true, ones))
                                           : solved(a, 'U', 'N', false, solved(a, 'L', 'U', false, ones));
  return judge(trial, {call.flags[0], call.n, a, 4.0}, call.n, 4, sums);
}

double pocon(Trial& trial, const Case& call) {
  const char uplo = call.flags[0];
  const Matrix a = inverse_positive(trial, call.n);
  const Vector sums = solved(a, uplo, 'N', uplo == 'L', solved(a, uplo, 'N', uplo == 'U', Vector(call.n, 1)));
  return judge(trial, {uplo, call.n, a, 4.0}, call.n, 4, sums);
}

double sycon(Trial& trial, const Case& call) {
  const char uplo = call.flags[0];
  const Matrix a = inverse_positive(trial, call.n);
  std::vector<int> pivots(call.n);
  Vector sums = solved(a, uplo, 'U', false, Vector(call.n, 1));
  for (int i = 0; i < call.n; ++i) {
    pivots[i] = i + 1;
    sums[i] /= a.at(i, i).real();
  }
  return judge(trial, {uplo, call.n, a, Array(pivots.data()), 4.0}, call.n, 4, solved(a, uplo, 'U', true, sums),
               !is_complex(call.precision));
}

double trcon(Trial& trial, const Case& call) {
  const char norm = call.flags[0];
  const char uplo = call.flags[1];
  const char diag = call.flags[2];
  const Matrix a = inverse_positive(trial, call.n);
  Vector sums(call.n);
  for (Index j = 0; j < call.n; ++j) {
    for (Index i = uplo == 'L' ? j : 0; i < (uplo == 'L' ? call.n : j + 1); ++i) {
      sums[norm == 'O' ? j : i] += i == j && diag == 'U' ? 1 : std::abs(a.at(i, j).real());
    }
  }
  return judge(trial, {norm, uplo, diag, call.n, a}, call.n, static_cast<double>(std::ranges::max(sums)),
               solved(a, uplo, diag, norm == 'O', Vector(call.n, 1)));
}

}  // namespace

constinit const Recipe gecon_trial{"OI", "n", gecon};
constinit const Recipe pocon_trial{"LU", "n", pocon};
constinit const Recipe sycon_trial{"LU", "n", sycon};
constinit const Recipe hecon_trial{"LU", "n", sycon, nullptr, true};
constinit const Recipe trcon_trial{"OI LU NU", "n", trcon};

}  // namespace hoist::trials
