// QR and LQ, which differ in whether the reflectors lie in columns or in rows, and the least-squares solvers.
#include <algorithm>
#include <stdexcept>

#include "trials/trial.hpp"

namespace hoist::trials {
namespace {

template <bool in_rows>
LinearMap unitary_factor(const Matrix& a, const Matrix& tau) {
  return op(in_rows ? 'C' : 'N', reflectors(a, tau, in_rows));
}

// The scalars that make unitary reflectors of whatever vectors `a` holds. In complex precisions they are not real.
Matrix unitary_scalars(Trial& trial, const Matrix& a, Index count, bool in_rows) {
  const Matrix tau = trial.input(count, 1);
  const Index order = in_rows ? a.cols : a.rows;
  const Scalar turn = is_complex(a.precision) ? Scalar(1.8, 0.6) : 2;  // |turn - 1| = 1
  parallel_for(count, order, [&](Index begin, Index end) {
    std::vector<long double> squares(end - begin, 1);
    for (Index col = in_rows ? 0 : begin; col < (in_rows ? order : end); ++col) {
      for (Index row = in_rows ? begin : col + 1; row < (in_rows ? std::min(col, end) : order); ++row) {
        squares[(in_rows ? row : col) - begin] += std::norm(a.at(row, col));
      }
    }
    for (Index j = begin; j < end; ++j) tau.set(j, 0, turn / static_cast<double>(squares[j - begin]));
  });
  return tau;
}

template <bool in_rows>
double factor(Trial& trial, const Case& call) {
  const Matrix a = trial.updated(call.m, call.n);
  const Matrix tau = trial.output(std::min(call.m, call.n), 1);
  trial.run({call.m, call.n, a, Array(tau), Workspace{}, Info{}});
  return trial.residual(dense(trial.original(a)), on_side(in_rows ? 'R' : 'L', unitary_factor<in_rows>(a, tau),
                                                          triangle(a, in_rows ? 'L' : 'U')));
}

template <bool in_rows>
double generate(Trial& trial, const Case& call) {
  const Matrix a = trial.updated(call.m, call.n, Fill::dominant);
  const Matrix tau = unitary_scalars(trial, a, call.k, in_rows);
  trial.run({call.m, call.n, call.k, a, Array(tau), Workspace{}, Info{}});
  const LinearMap q = unitary_factor<in_rows>(trial.original(a), tau);
  return trial.residual(on_side(in_rows ? 'R' : 'L', q, identity(call.m, call.n)), dense(a));
}

template <bool in_rows>
bool fit_generate(Case& call) {
  if (in_rows ? call.m > call.n : call.m < call.n) std::swap(call.m, call.n);
  call.k = std::min({call.m, call.n, call.k});
  return true;
}

template <bool in_rows>
double apply(Trial& trial, const Case& call) {
  const char side = call.flags[0];
  const char trans = call.flags[1];
  const Index order = side == 'L' ? call.m : call.n;
  const Matrix a = trial.input(in_rows ? call.k : order, in_rows ? order : call.k, Fill::dominant);
  const Matrix tau = unitary_scalars(trial, a, call.k, in_rows);
  const Matrix c = trial.updated(call.m, call.n);
  trial.run({side, trans, call.m, call.n, call.k, a, Array(tau), c, Workspace{}, Info{}});
  return trial.residual(on_side(side, op(trans, unitary_factor<in_rows>(a, tau)), dense(trial.original(c))), dense(c));
}

bool fit_apply(Case& call) {
  call.k = std::min(call.k, call.flags[0] == 'L' ? call.m : call.n);
  return true;
}

// A X - B vanishes, or for a tall A is orthogonal to its columns. X has replaced the leading rows of B.
double least_squares_residual(Trial& trial, const LinearMap& a, const Matrix& b) {
  const LinearMap misfit =
      a * dense(b.corner(a.cols, b.cols)) + Scalar(-1) * dense(trial.original(b).corner(a.rows, b.cols));
  const LinearMap zero = a.rows > a.cols ? adjoint(a) * misfit : misfit;
  return trial.residual(zero, Scalar(0) * zero);
}

double gels(Trial& trial, const Case& call) {
  const char trans = call.flags[0];
  const Matrix a = trial.updated(call.m, call.n);
  const Matrix b = trial.updated(std::max(call.m, call.n), call.k);
  trial.run({trans, call.m, call.n, call.k, a, b, Workspace{}, Info{}});
  return least_squares_residual(trial, op(trans, dense(trial.original(a))), b);
}

double gelsd(Trial& trial, const Case& call) {
  constexpr double machine_precision = -1;
  const Matrix a = trial.updated(call.m, call.n);
  const Matrix b = trial.updated(std::max(call.m, call.n), call.k);
  const Matrix values = trial.real_output(std::min(call.m, call.n));
  int rank = 0;
  trial.run({call.m, call.n, call.k, a, b, Array(values), machine_precision, Array(&rank), Workspace{},
             trial.if_complex(Workspace{Workspace::real, false}), Workspace{Workspace::integer, false}, Info{}});
  if (rank < 1 || rank > values.rows) throw WrongResult("the rank is out of range");
  return least_squares_residual(trial, dense(trial.original(a)), b);
}

double geqp3(Trial& trial, const Case& call) {
  const Matrix a = trial.updated(call.m, call.n);
  const Matrix tau = trial.output(std::min(call.m, call.n), 1);
  const Matrix marks = trial.zeroed_integers(call.n);
  trial.run(
      {call.m, call.n, a, Array(marks), Array(tau), Workspace{}, trial.if_complex(trial.scratch(2 * call.n)), Info{}});
  // The same order as a run of interchanges. A column that has been moved is found by following them.
  std::vector<int> swaps(call.n);
  for (Index j = 0; j < call.n; ++j) {
    std::memcpy(&swaps[j], marks.data + j * sizeof(int), sizeof(int));
    for (Index steps = 0; swaps[j] >= 1 && swaps[j] <= j && steps < j; ++steps) swaps[j] = swaps[swaps[j] - 1];
  }
  return trial.residual(dense(trial.original(a)) * permutation(call.n, swaps),
                        reflectors(a, tau, false) * triangle(a, 'U'));
}

}  // namespace

constinit const Recipe geqrf_trial{"", "mn", factor<false>};
constinit const Recipe orgqr_trial{"", "mnk", generate<false>, fit_generate<false>};
constinit const Recipe ormqr_trial{"LR NC", "mnk", apply<false>, fit_apply};
constinit const Recipe gelqf_trial{"", "mn", factor<true>};
constinit const Recipe orglq_trial{"", "mnk", generate<true>, fit_generate<true>};
constinit const Recipe ormlq_trial{"LR NC", "mnk", apply<true>, fit_apply};
constinit const Recipe gels_trial{"NC", "mnr", gels};
constinit const Recipe geqp3_trial{"", "mn", geqp3};
constinit const Recipe gelsd_trial{"", "mnr", gelsd};

}  // namespace hoist::trials
