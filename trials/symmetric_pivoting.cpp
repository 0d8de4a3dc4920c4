// Symmetric and Hermitian indefinite systems, and pivoted Cholesky. `mirror` is T for a symmetric matrix and C for a
// Hermitian one.
#include <algorithm>
#include <cmath>

#include "trials/trial.hpp"

namespace hoist::trials {
namespace {

// The matrix that sytrf's factors stand for: P(1) L(1) P(2) L(2) ... D and so on back.
LinearMap product_of(Trial& trial, const Matrix& factors, const std::vector<int>& pivots, char uplo, char mirror) {
  const Index n = factors.rows;
  const auto place = [&](Index k) { return uplo == 'L' ? k : n - 1 - k; };
  const Matrix zeros{factors.precision, n, n, n, nullptr, Fill::zero};
  const Matrix l = trial.original(zeros);
  const Matrix d = trial.original(zeros);
  std::vector<Index> order(n);  // the row in which each ends up, of those at this step
  for (Index i = 0; i < n; ++i) order[i] = i;
  for (Index end = n, size = 0; end > 0; end -= size) {
    const int pivot = pivots[place(end - 1)];
    size = pivot < 0 ? 2 : 1;
    if (std::abs(pivot) < 1 || std::abs(pivot) > n || size > end) throw WrongResult("a pivot is out of range");
    for (Index j = end - size; j < end; ++j) {
      for (Index i = j; i < n; ++i) {
        const Scalar entry = factors.at(place(i), place(j));
        i < end ? d.set(place(i), place(j), entry) : l.set(order[i], place(j), entry);
      }
      l.set(order[j], place(j), 1);
    }
    std::swap(order[end - 1], order[place(std::abs(pivot) - 1)]);
  }
  const Matrix rows = trial.original(zeros);
  for (Index i = 0; i < n; ++i) rows.set(place(i), order[i], 1);
  const LinearMap pl = dense(rows) * dense(l);
  return pl * mirrored(d, uplo, mirror) * op(mirror, pl);
}

// Blocks of two, which are as well conditioned as the diagonal that they are made of, and rows that change places.
std::vector<int> mixed_pivots(Index n, char uplo) {
  std::vector<int> pivots(n);
  const auto place = [&](Index k) { return uplo == 'L' ? k : n - 1 - k; };
  for (Index k = 0; k < n; ++k) {
    const auto other = static_cast<int>(place(std::min(k + 1 + k % 7, n - 1)) + 1);
    const bool is_block = k % 3 == 1 && k + 1 < n;
    pivots[place(k)] = is_block ? -other : other;
    if (is_block) pivots[place(++k)] = -other;
  }
  return pivots;
}

template <char mirror>
double sytrf(Trial& trial, const Case& call) {
  const char uplo = call.flags[0];
  const Matrix a = trial.updated(call.n, call.n, mirror == 'C' ? Fill::hermitian : Fill::random, Band::triangle(uplo));
  std::vector<int> pivots(call.n);
  trial.run({uplo, call.n, a, Array(pivots.data()), Workspace{}, Info{}});
  return trial.residual(product_of(trial, a, pivots, uplo, mirror), mirrored(trial.original(a), uplo, mirror));
}

template <char mirror>
double sysv(Trial& trial, const Case& call) {
  const char uplo = call.flags[0];
  const Matrix a = trial.updated(call.n, call.n, mirror == 'C' ? Fill::hermitian : Fill::random, Band::triangle(uplo));
  const Matrix b = trial.updated(call.n, call.k);
  std::vector<int> pivots(call.n);
  trial.run({uplo, call.n, call.k, a, Array(pivots.data()), b, Workspace{}, Info{}});
  return trial.residual(mirrored(trial.original(a), uplo, mirror) * dense(b), dense(trial.original(b)));
}

template <char mirror, bool blocked>
double sytrs(Trial& trial, const Case& call) {
  const char uplo = call.flags[0];
  const Matrix factors = trial.input(call.n, call.n, Fill::definite);
  const Matrix b = trial.updated(call.n, call.k);
  std::vector<int> pivots = mixed_pivots(call.n, uplo);
  trial.run({uplo, call.n, call.k, factors, Array(pivots.data()), b,
             blocked ? Argument(trial.scratch(2 * call.n)) : Omitted{}, Info{}});
  return trial.residual(product_of(trial, factors, pivots, uplo, mirror) * dense(b), dense(trial.original(b)));
}

template <char mirror, bool blocked>
double sytri(Trial& trial, const Case& call) {
  constexpr Index widest_block = 128;
  const char uplo = call.flags[0];
  const Matrix a = trial.updated(call.n, call.n, Fill::definite, Band::triangle(uplo));
  std::vector<int> pivots = mixed_pivots(call.n, uplo);
  const Index length = (call.n + widest_block) * widest_block;
  trial.run({uplo, call.n, a, Array(pivots.data()), trial.scratch(2 * length), blocked ? Argument(length) : Omitted{},
             Info{}});
  return trial.residual(mirrored(a, uplo, mirror) * product_of(trial, trial.original(a), pivots, uplo, mirror),
                        identity(call.n, call.n));
}

double pstrf(Trial& trial, const Case& call) {
  const char uplo = call.flags[0];
  const Matrix a = trial.updated(call.n, call.n, Fill::definite, Band::triangle(uplo));
  std::vector<int> order(call.n);
  int rank = 0;
  trial.run({uplo, call.n, a, Array(order.data()), Array(&rank), -1.0, trial.scratch(2 * call.n), Info{}});
  const LinearMap p = reordering(order);
  const LinearMap l = op(uplo == 'L' ? 'N' : 'C', triangle(a, uplo));
  return trial.residual(mirrored(trial.original(a), uplo), p * l * adjoint(p * l));
}

}  // namespace

constinit const Recipe sytrf_trial{"LU", "n", sytrf<'T'>};
constinit const Recipe hetrf_trial{"LU", "n", sytrf<'C'>, nullptr, true};
constinit const Recipe sysv_trial{"LU", "nr", sysv<'T'>};
constinit const Recipe hesv_trial{"LU", "nr", sysv<'C'>, nullptr, true};
constinit const Recipe sytrs_trial{"LU", "nr", sytrs<'T', false>};
constinit const Recipe hetrs_trial{"LU", "nr", sytrs<'C', false>, nullptr, true};
constinit const Recipe sytrs2_trial{"LU", "nr", sytrs<'T', true>};
constinit const Recipe hetrs2_trial{"LU", "nr", sytrs<'C', true>, nullptr, true};
constinit const Recipe sytri_trial{"LU", "n", sytri<'T', false>};
constinit const Recipe hetri_trial{"LU", "n", sytri<'C', false>, nullptr, true};
constinit const Recipe sytri2_trial{"LU", "n", sytri<'T', true>};
constinit const Recipe hetri2_trial{"LU", "n", sytri<'C', true>, nullptr, true};
constinit const Recipe pstrf_trial{"LU", "n", pstrf};

}  // namespace hoist::trials
