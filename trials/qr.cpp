// QR and its relatives, which differ in where the reflectors lie, and the least-squares solvers.
#include <algorithm>
#include <stdexcept>

#include "trials/trial.hpp"

namespace hoist::trials {
namespace {

struct Form {
  bool in_rows;
  bool reversed;

  char side() const { return in_rows ? 'R' : 'L'; }
};

constexpr Form qr{false, false};
constexpr Form lq{true, false};
constexpr Form ql{false, true};
constexpr Form rq{true, true};

// QL and RQ are QR and LQ once the rows and columns of every operand are reversed.
Matrix upright(Trial& trial, Form form, const Matrix& a) {
  if (!form.reversed) return a;
  const Matrix copy = trial.original(a);
  for (Index j = 0; j < a.cols; ++j) {
    for (Index i = 0; i < a.rows; ++i) copy.set(i, j, a.at(a.rows - 1 - i, a.cols - 1 - j));
  }
  return copy;
}

LinearMap unitary_factor(Trial& trial, Form form, const Matrix& a, const Matrix& tau) {
  return op(form.in_rows ? 'C' : 'N', reflectors(upright(trial, form, a), upright(trial, form, tau), form.in_rows));
}

// The scalars that make unitary reflectors of whatever vectors `stored` holds. In complex precisions they are not real.
Matrix unitary_scalars(Trial& trial, Form form, const Matrix& stored, Index count) {
  const Matrix tau = trial.input(count, 1);
  const Matrix a = upright(trial, form, stored);
  const bool in_rows = form.in_rows;
  const Index order = in_rows ? a.cols : a.rows;
  const Scalar turn = is_complex(a.precision) ? Scalar(1.8, 0.6) : 2;  // |turn - 1| = 1
  parallel_for(count, order, [&](Index begin, Index end) {
    std::vector<long double> squares(end - begin, 1);
    for (Index col = in_rows ? 0 : begin; col < (in_rows ? order : end); ++col) {
      for (Index row = in_rows ? begin : col + 1; row < (in_rows ? std::min(col, end) : order); ++row) {
        squares[(in_rows ? row : col) - begin] += std::norm(a.at(row, col));
      }
    }
    for (Index j = begin; j < end; ++j)
      tau.set(form.reversed ? count - 1 - j : j, 0, turn / static_cast<double>(squares[j - begin]));
  });
  return tau;
}

template <Form form>
double factor(Trial& trial, const Case& call) {
  const Matrix a = trial.updated(call.m, call.n);
  const Matrix tau = trial.output(std::min(call.m, call.n), 1);
  trial.run({call.m, call.n, a, Array(tau), Workspace{}, Info{}});
  return trial.residual(dense(upright(trial, form, trial.original(a))),
                        on_side(form.side(), unitary_factor(trial, form, a, tau),
                                triangle(upright(trial, form, a), form.in_rows ? 'L' : 'U')));
}

template <Form form>
double generate(Trial& trial, const Case& call) {
  const Matrix a = trial.updated(call.m, call.n, Fill::dominant);
  const Matrix tau = unitary_scalars(trial, form, a, call.k);
  trial.run({call.m, call.n, call.k, a, Array(tau), Workspace{}, Info{}});
  const LinearMap q = unitary_factor(trial, form, trial.original(a), tau);
  return trial.residual(on_side(form.side(), q, identity(call.m, call.n)), dense(upright(trial, form, a)));
}

template <Form form>
bool fit_generate(Case& call) {
  if (form.in_rows ? call.m > call.n : call.m < call.n) std::swap(call.m, call.n);
  call.k = std::min({call.m, call.n, call.k});
  return true;
}

double product_residual(Trial& trial, Form form, const Case& call, const LinearMap& q, const Matrix& c) {
  return trial.residual(on_side(call.flags[0], op(call.flags[1], q), dense(upright(trial, form, trial.original(c)))),
                        dense(upright(trial, form, c)));
}

template <Form form>
double apply(Trial& trial, const Case& call) {
  const Index order = call.flags[0] == 'L' ? call.m : call.n;
  const Matrix a = trial.input(form.in_rows ? call.k : order, form.in_rows ? order : call.k, Fill::dominant);
  const Matrix tau = unitary_scalars(trial, form, a, call.k);
  const Matrix c = trial.updated(call.m, call.n);
  trial.run({call.flags[0], call.flags[1], call.m, call.n, call.k, a, Array(tau), c, Workspace{}, Info{}});
  return product_residual(trial, form, call, unitary_factor(trial, form, a, tau), c);
}

bool fit_apply(Case& call) {
  call.k = std::min(call.k, call.flags[0] == 'L' ? call.m : call.n);
  return true;
}

// Julia's.
constexpr Index block_size = 36;

// Fills the triangles T from the vectors and the scalars, by larft's recurrence.
void fill_triangles(const Matrix& a, const Matrix& tau, const Matrix& t) {
  parallel_for((t.cols + t.rows - 1) / t.rows, a.rows * t.rows * t.rows, [&](Index first_block, Index end_block) {
    for (Index j = first_block * t.rows; j < std::min(end_block * t.rows, t.cols); ++j) {
      const Index begin = j - j % t.rows;
      for (Index i = begin; i <= j; ++i) t.set(i - begin, j, i == j ? tau.at(j) : 0);
      for (Index k = begin; k < j; ++k) {
        Scalar overlap = std::conj(a.at(j, k));
        for (Index i = j + 1; i < a.rows; ++i) overlap += std::conj(a.at(i, k)) * a.at(i, j);
        for (Index i = 0; i <= k - begin; ++i) t.set(i, j, t.at(i, j) - t.at(i, k) * overlap * tau.at(j));
      }
    }
  });
}

double geqrt(Trial& trial, const Case& call) {
  const Index steps = std::min(call.m, call.n);
  const Matrix a = trial.updated(call.m, call.n);
  const Matrix t = trial.output(std::min(block_size, steps), steps);
  trial.run({call.m, call.n, t.rows, a, t, trial.scratch(2 * t.rows * call.n), Info{}});
  const Matrix tau = trial.output(steps, 1);
  const Matrix expected = trial.original(t);
  for (Index j = 0; j < steps; ++j) tau.set(j, 0, t.at(j % t.rows, j));
  fill_triangles(a, tau, expected);
  for (Index j = 0; j < steps; ++j) {
    for (Index i = j % t.rows + 1; i < t.rows; ++i) expected.set(i, j, t.at(i, j));  // which is left undefined
  }
  return std::max(trial.residual(dense(expected), dense(t)),
                  trial.residual(dense(trial.original(a)), reflectors(a, tau, false) * triangle(a, 'U')));
}

double gemqrt(Trial& trial, const Case& call) {
  const Matrix a = trial.input(call.flags[0] == 'L' ? call.m : call.n, call.k, Fill::dominant);
  const Matrix tau = unitary_scalars(trial, qr, a, call.k);
  const Matrix t = trial.input(std::min(block_size, call.k), call.k);
  fill_triangles(a, tau, t);
  const Matrix c = trial.updated(call.m, call.n);
  trial.run({call.flags[0], call.flags[1], call.m, call.n, call.k, t.rows, a, t, c,
             trial.scratch(2 * t.rows * std::max(call.m, call.n)), Info{}});
  return product_residual(trial, qr, call, reflectors(a, tau, false), c);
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

double gelss(Trial& trial, const Case& call) {
  const Matrix a = trial.updated(call.m, call.n);
  const Matrix b = trial.updated(std::max(call.m, call.n), call.k);
  const Index size = std::min(call.m, call.n);
  trial.run({call.m, call.n, call.k, a, b, trial.scratch(size), -1.0, trial.scratch(1), Workspace{},
             trial.if_complex(trial.scratch(5 * size)), Info{}});
  return least_squares_residual(trial, dense(trial.original(a)), b);
}

double gelsy(Trial& trial, const Case& call) {
  const Matrix a = trial.updated(call.m, call.n);
  const Matrix b = trial.updated(std::max(call.m, call.n), call.k);
  trial.run({call.m, call.n, call.k, a, b, Array(trial.zeroed_integers(call.n)), 1e-12, trial.scratch(1), Workspace{},
             trial.if_complex(trial.scratch(2 * call.n)), Info{}});
  // It has no cost of its own. This is that of geqp3, and of ormqr and trsm for B.
  const Index size = std::min(call.m, call.n);
  trial.set_flops((volume(call.m, call.n, size) - volume(size, size, size) / 3 + 1.5 * volume(call.m, size, call.k)) *
                  flops_per_term(call.precision));
  return least_squares_residual(trial, dense(trial.original(a)), b);
}

double geqp3(Trial& trial, const Case& call) {
  const Matrix a = trial.updated(call.m, call.n);
  const Matrix tau = trial.output(std::min(call.m, call.n), 1);
  const Matrix marks = trial.zeroed_integers(call.n);
  trial.run(
      {call.m, call.n, a, Array(marks), Array(tau), Workspace{}, trial.if_complex(trial.scratch(2 * call.n)), Info{}});
  std::vector<int> order(call.n);
  std::memcpy(order.data(), marks.data, order.size() * sizeof(int));
  return trial.residual(dense(trial.original(a)) * reordering(order), reflectors(a, tau, false) * triangle(a, 'U'));
}

}  // namespace

constinit const Recipe geqrf_trial{"", "mn", factor<qr>};
constinit const Recipe orgqr_trial{"", "mnk", generate<qr>, fit_generate<qr>};
constinit const Recipe ormqr_trial{"LR NC", "mnk", apply<qr>, fit_apply};
constinit const Recipe gelqf_trial{"", "mn", factor<lq>};
constinit const Recipe orglq_trial{"", "mnk", generate<lq>, fit_generate<lq>};
constinit const Recipe ormlq_trial{"LR NC", "mnk", apply<lq>, fit_apply};
constinit const Recipe geqlf_trial{"", "mn", factor<ql>};
constinit const Recipe orgql_trial{"", "mnk", generate<ql>, fit_generate<ql>};
constinit const Recipe ormql_trial{"LR NC", "mnk", apply<ql>, fit_apply};
constinit const Recipe gerqf_trial{"", "mn", factor<rq>};
constinit const Recipe orgrq_trial{"", "mnk", generate<rq>, fit_generate<rq>};
constinit const Recipe ormrq_trial{"LR NC", "mnk", apply<rq>, fit_apply};
constinit const Recipe geqrt_trial{"", "mn", geqrt};
constinit const Recipe gemqrt_trial{"LR NC", "mnk", gemqrt, fit_apply};
constinit const Recipe gelss_trial{"", "mnr", gelss};
constinit const Recipe gelsy_trial{"", "mnr", gelsy};
constinit const Recipe gels_trial{"NC", "mnr", gels};
constinit const Recipe geqp3_trial{"", "mn", geqp3};
constinit const Recipe gelsd_trial{"", "mnr", gelsd};

}  // namespace hoist::trials
