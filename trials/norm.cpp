// The norms of a general, symmetric or Hermitian matrix.
#include <algorithm>
#include <cmath>

#include "trials/trial.hpp"

namespace hoist::trials {
namespace {

template <class Size>
double norm_residual(const Trial& trial, char kind, Index rows, Index cols, Size size_at) {
  std::vector<long double> sums(kind == 'I' ? rows : kind == 'O' ? cols : 1);
  for (Index j = 0; j < cols; ++j) {
    for (Index i = 0; i < rows; ++i) {
      const long double size = size_at(i, j);
      long double& sum = sums[kind == 'I' ? i : kind == 'O' ? j : 0];
      sum = kind == 'M' ? std::max(sum, size) : sum + (kind == 'F' ? size * size : size);
    }
  }
  const long double norm = kind == 'F' ? std::sqrt(sums[0]) : std::ranges::max(sums);
  return trial.in_units(static_cast<double>(std::abs(trial.value() / norm - 1)));
}

double lange(Trial& trial, const Case& call) {
  const Matrix a = trial.input(call.m, call.n);
  trial.run({call.flags[0], call.m, call.n, a, trial.scratch(call.m)});
  return norm_residual(trial, call.flags[0], call.m, call.n, [&](Index i, Index j) { return std::abs(a.at(i, j)); });
}

double lansy(Trial& trial, const Case& call) {
  const char uplo = call.flags[1];
  const Matrix a = trial.input(call.n, call.n, Fill::hermitian);
  trial.run({call.flags[0], uplo, call.n, a, trial.scratch(call.n)});
  return norm_residual(trial, call.flags[0], call.n, call.n,
                       [&](Index i, Index j) { return std::abs((i < j) == (uplo == 'U') ? a.at(i, j) : a.at(j, i)); });
}

}  // namespace

constinit const Recipe lange_trial{"OIMF", "mn", lange};
constinit const Recipe lansy_trial{"OIMF LU", "n", lansy};
constinit const Recipe lanhe_trial{"OIMF LU", "n", lansy, nullptr, true};

}  // namespace hoist::trials
