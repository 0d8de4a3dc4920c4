// The general eigenproblem, its parts, pencils, and Sylvester's equation.
#include <algorithm>
#include <cmath>

#include "trials/trial.hpp"

namespace hoist::trials {
namespace {

constexpr Band hessenberg{.first = -1};

Band schur_form(const Case& call) { return is_complex(call.precision) ? Band::triangle('U') : hessenberg; }

// W, or WR and WI.
struct Eigenvalues {
  Eigenvalues(Trial& trial, const Case& call) : first(trial.output(call.n, 1)), imaginary(trial.output(call.n, 1)) {}

  Scalar at(Index i) const { return first.at(i) + Scalar(0, is_complex(first.precision) ? 0 : imaginary.at(i).real()); }
  Argument second() const { return is_complex(first.precision) ? Argument(Omitted{}) : Array(imaginary); }

  Matrix first;
  Matrix imaginary;
};

// The D of A V = V D, where a real V has the two parts of a pair's vector.
LinearMap block_diagonal(Trial& trial, const Matrix& like, const Eigenvalues& values) {
  const Matrix d = trial.original({like.precision, like.rows, like.rows, like.rows, nullptr, Fill::zero});
  for (Index i = 0; i < d.rows; ++i) {
    const Scalar value = values.at(i);
    d.set(i, i, value);
    if (is_complex(d.precision) || value.imag() == 0) continue;
    d.set(i, std::clamp<Index>(value.imag() > 0 ? i + 1 : i - 1, 0, d.rows - 1), value.imag());
  }
  return band(d, {-1, 1});
}

// A vector of zeros would have no residual.
double vector_residual(const Trial& trial, const LinearMap& a, const Matrix& vectors, const LinearMap& d, bool left) {
  const LinearMap v = dense(vectors);
  if (!(frobenius_norm(v) > std::sqrt(vectors.cols) / 4)) return INFINITY;
  return left ? trial.residual(adjoint(a) * v, v * adjoint(d)) : trial.residual(a * v, v * d);
}

// The eigenvalues add up to the trace, and their squares to that of the square.
double trace_residual(const Trial& trial, const Matrix& a, Band part, const Eigenvalues& values) {
  std::complex<long double> first = 0;
  std::complex<long double> second = 0;
  for (Index i = 0; i < a.rows; ++i) {
    first += a.at(i, i) - values.at(i);
    second += a.at(i, i) * a.at(i, i) - values.at(i) * values.at(i);
    for (Index j = i + 1; j < a.rows && i - j >= part.first; ++j) second += 2.0 * a.at(i, j) * a.at(j, i);
  }
  const double norm = frobenius_norm(band(a, part));
  return trial.in_units(static_cast<double>(std::abs(first) / norm + std::abs(second) / (norm * norm)));
}

double similarity_residual(const Trial& trial, const LinearMap& a, const Matrix& z, const LinearMap& t) {
  return std::max(trial.residual(a * dense(z), dense(z) * t),
                  trial.residual(adjoint(dense(z)) * dense(z), identity(z.cols, z.cols)));
}

template <bool expert>
double geev(Trial& trial, const Case& call) {
  const Index n = call.n;
  const char job_left = call.flags[0];
  const char job_right = call.flags[1];
  const Matrix a = trial.updated(n, n, expert ? Fill::unbalanced : Fill::random);
  const Eigenvalues values(trial, call);
  const Matrix left = trial.output(job_left == 'V' ? n : 1, n);
  const Matrix right = trial.output(job_right == 'V' ? n : 1, n);
  Arguments arguments{job_left, job_right, n, a, Array(values.first), values.second(), left, right};
  if (expert) {
    arguments.insert(arguments.begin() + 2, job_left == 'V' && job_right == 'V' ? 'E' : 'N');
    arguments.insert(arguments.begin(), 'B');
    for (const Index length : {Index{1}, Index{1}, n, Index{1}, n, n}) arguments.emplace_back(trial.scratch(length));
  }
  const Argument more_work = trial.scratch(2 * n);
  arguments.insert(arguments.end(), {Workspace{}, expert ? more_work : trial.if_complex(more_work), Info{}});
  trial.run(arguments);
  const Matrix before = trial.original(a);
  const LinearMap d = block_diagonal(trial, a, values);
  return std::max({trace_residual(trial, before, {}, values),
                   job_left == 'V' ? vector_residual(trial, dense(before), left, d, true) : 0,
                   job_right == 'V' ? vector_residual(trial, dense(before), right, d, false) : 0});
}

template <class Real>
int is_stable(const Real* real_part) {
  return *real_part < 0;
}

template <bool expert>
double gees(Trial& trial, const Case& call) {
  const Index n = call.n;
  const char job = call.flags[0];
  const char sort = call.flags[1];
  const Matrix a = trial.updated(n, n);
  const Eigenvalues values(trial, call);
  const Matrix z = trial.output(job == 'V' ? n : 1, n);
  void* select = is_double(call.precision) ? reinterpret_cast<void*>(is_stable<double>)
                                           : reinterpret_cast<void*>(is_stable<float>);
  int count = -1;
  const auto if_expert = [](const Argument& argument) { return expert ? argument : Omitted{}; };
  trial.run({job, sort, Array(select), if_expert('N'), n, a, Array(&count), Array(values.first), values.second(), z,
             if_expert(trial.scratch(1)), if_expert(trial.scratch(1)), Workspace{},
             is_complex(call.precision) ? trial.scratch(n) : if_expert(Workspace{Workspace::integer}), trial.scratch(n),
             Info{}});
  for (Index i = 0; sort == 'S' && i < n; ++i) {
    if ((values.at(i).real() < 0) != (i < count)) throw WrongResult("the values are out of order");
  }
  const Matrix before = trial.original(a);
  return std::max({trace_residual(trial, before, {}, values), trace_residual(trial, a, {}, values),
                   job == 'V' ? similarity_residual(trial, dense(before), z, band(a, schur_form(call))) : 0});
}

// As a QR factorisation's reflectors, those of gehrd start a column later, behind one that is the identity.
LinearMap hessenberg_q(Trial& trial, const Matrix& a, const Matrix& tau) {
  const Matrix vectors = trial.original(a);
  const Matrix scalars = trial.original(vectors.corner(a.rows, 1));
  for (Index j = 0; j < a.rows; ++j) {
    scalars.set(j, 0, j > 0 ? tau.at(j - 1) : 0);
    for (Index i = j + 1; j > 0 && i < a.rows; ++i) vectors.set(i, j, a.at(i, j - 1));
  }
  return reflectors(vectors, scalars, false);
}

double gehrd(Trial& trial, const Case& call) {
  const Matrix a = trial.updated(call.n, call.n);
  const Matrix tau = trial.output(call.n - 1, 1);
  trial.run({call.n, Index{1}, call.n, a, Array(tau), Workspace{}, Info{}});
  const LinearMap q = hessenberg_q(trial, a, tau);
  return trial.residual(dense(trial.original(a)) * q, q * band(a, hessenberg));
}

double orghr(Trial& trial, const Case& call) {
  const Matrix a = trial.updated(call.n, call.n);
  const Matrix tau = trial.input(call.n - 1, 1);
  for (Index j = 0; j < tau.rows; ++j) {
    double squares = 1;
    for (Index i = j + 2; i < call.n; ++i) squares += std::norm(a.at(i, j));
    tau.set(j, 0, 2 / squares);
  }
  trial.run({call.n, Index{1}, call.n, a, Array(tau), Workspace{}, Info{}});
  return trial.residual(hessenberg_q(trial, trial.original(a), tau), dense(a));
}

double hseqr(Trial& trial, const Case& call) {
  const Index n = call.n;
  const bool whole = call.flags[0] == 'S';
  const Matrix h = trial.updated(n, n, Fill::hessenberg);
  const Eigenvalues values(trial, call);
  const Matrix z = trial.output(whole ? n : 1, n);
  trial.run({call.flags[0], whole ? 'I' : 'N', n, Index{1}, n, h, Array(values.first), values.second(), z, Workspace{},
             Info{}});
  const Matrix before = trial.original(h);
  return std::max(trace_residual(trial, before, hessenberg, values),
                  whole ? similarity_residual(trial, band(before, hessenberg), z, band(h, schur_form(call))) : 0);
}

// The later half of the eigenvalues moves to the top.
double trsen(Trial& trial, const Case& call) {
  const Index n = call.n;
  const Matrix t = trial.updated(n, n, Fill::schur);
  const Matrix z = trial.updated(n, n, Fill::dominant);
  const Eigenvalues values(trial, call);
  std::vector<int> select(n);
  std::fill(select.begin() + n / 2, select.end(), 1);
  int count = 0;
  trial.run({'N', 'V', Array(select.data()), n, t, z, Array(values.first), values.second(), Array(&count),
             trial.scratch(1), trial.scratch(1), Workspace{},
             is_complex(call.precision) ? Argument(Omitted{}) : Workspace{Workspace::integer}, Info{}});
  const Matrix before = trial.original(t);
  if (count < n - n / 2 || !(std::abs(values.at(count - 1).real() - before.at(n - 1, n - 1).real()) < 1e-3))
    throw WrongResult("the values are out of order");
  const LinearMap old_z = dense(trial.original(z));
  return trial.residual(old_z * band(before, schur_form(call)) * adjoint(old_z),
                        dense(z) * band(t, schur_form(call)) * adjoint(dense(z)));
}

template <bool blocked>
double trevc(Trial& trial, const Case& call) {
  const Index n = call.n;
  const char side = call.flags[0];
  const Matrix t = trial.updated(n, n, Fill::schur, schur_form(call));  // complex forms change it for a while
  const Matrix left = trial.output(side != 'R' ? n : 1, n);
  const Matrix right = trial.output(side != 'L' ? n : 1, n);
  int count = 0;
  trial.run({side, 'A', trial.scratch(n), n, t, left, right, n, Array(&count),
             blocked ? Argument(Workspace{}) : trial.scratch(4 * n),
             trial.if_complex(blocked ? Argument(Workspace{Workspace::real}) : trial.scratch(n)), Info{}});
  const Eigenvalues values(trial, call);
  for (Index i = 0; i < n; ++i) {
    const auto imaginary = [&](Index k) {
      return k >= 0 && k + 1 < n ? std::sqrt(std::abs(t.at(k + 1, k) * t.at(k, k + 1))) : 0;
    };
    values.first.set(i, 0, t.at(i, i));
    values.imaginary.set(i, 0, imaginary(i) - imaginary(i - 1));
  }
  const LinearMap d = block_diagonal(trial, t, values);
  const LinearMap stored = band(t, schur_form(call));
  return std::max(side != 'R' ? vector_residual(trial, stored, left, d, true) : 0,
                  side != 'L' ? vector_residual(trial, stored, right, d, false) : 0);
}

template <bool blocked>
double trsyl(Trial& trial, const Case& call) {
  const Matrix a = trial.input(call.m, call.m, Fill::schur);
  const Matrix b = trial.input(call.n, call.n, Fill::schur);
  const Matrix c = trial.updated(call.m, call.n);
  const Matrix scale = trial.real_output(1);
  Arguments arguments{call.flags[0], call.flags[1], Index{1}, call.m, call.n, a, b, c, Array(scale)};
  const Index blocks = (call.m + call.n) / 8 + 2;  // which are at least eight rows each
  if (blocked && !is_complex(call.precision))
    arguments.insert(arguments.end(), {trial.scratch(blocks + 2), blocks + 2});
  if (blocked) arguments.insert(arguments.end(), {trial.scratch(3 * blocks * blocks), blocks});
  arguments.emplace_back(Info{});
  trial.run(arguments);
  return trial.residual(
      op(call.flags[0], band(a, schur_form(call))) * dense(c) + dense(c) * op(call.flags[1], band(b, schur_form(call))),
      scale.at(0) * dense(trial.original(c)));
}

template <bool schur>
double pencil(Trial& trial, const Case& call) {
  const Index n = call.n;
  const Matrix a = trial.updated(n, n);
  const Matrix b = trial.updated(n, n, Fill::dominant);
  const Eigenvalues values(trial, call);
  const Matrix beta = trial.output(n, 1);
  const Matrix left = trial.output(schur ? n : 1, n);
  const Matrix right = trial.output(n, n);
  const auto if_schur = [](const Argument& argument) { return schur ? argument : Omitted{}; };
  trial.run({schur ? 'V' : 'N', 'V', if_schur('N'), if_schur(trial.scratch(1)), n, a, b, if_schur(trial.scratch(1)),
             Array(values.first), values.second(), Array(beta), left, right, Workspace{},
             trial.if_complex(trial.scratch(8 * n)), if_schur(trial.scratch(1)), Info{}});
  const LinearMap az = dense(trial.original(a)) * dense(right);
  const LinearMap bz = dense(trial.original(b)) * dense(right);
  if (schur) {
    return std::max(trial.residual(az, dense(left) * band(a, schur_form(call))),
                    trial.residual(bz, dense(left) * triangle(b, 'U')));
  }
  for (Index i = 0; i < n; ++i) {
    for (const Matrix& part : {values.first, values.imaginary}) part.set(i, 0, part.at(i) / beta.at(i));
  }
  return trial.residual(az, bz * block_diagonal(trial, a, values));
}

// gghrd, or with `iterates` hgeqz. Both multiply the Q and Z that they are given.
template <bool iterates>
double pencil_step(Trial& trial, const Case& call) {
  const Index n = call.n;
  const Matrix a = trial.updated(n, n, iterates ? Fill::hessenberg : Fill::random);
  const Matrix b = trial.updated(n, n, Fill::triangular);
  const Eigenvalues values(trial, call);
  const Matrix q = trial.updated(n, n, Fill::dominant);
  const Matrix z = trial.updated(n, n, Fill::dominant);
  iterates ? trial.run({'S', 'V', 'V', n, Index{1}, n, a, b, Array(values.first), values.second(),
                        Array(trial.output(n, 1)), q, z, Workspace{}, trial.if_complex(trial.scratch(n)), Info{}})
           : trial.run({'V', 'V', n, Index{1}, n, a, b, q, z, Info{}});
  for (Index k = 2; iterates && k < n; ++k) {
    if (a.at(k, k - 1) != 0.0 && a.at(k - 1, k - 2) != 0.0) return INFINITY;  // no block has three rows
  }
  const auto residual = [&](const Matrix& matrix, Band before, Band after) {
    return trial.residual(
        dense(trial.original(q)) * band(trial.original(matrix), before) * op('C', dense(trial.original(z))),
        dense(q) * band(matrix, after) * op('C', dense(z)));
  };
  return std::max(residual(a, iterates ? hessenberg : Band{}, iterates ? schur_form(call) : hessenberg),
                  residual(b, Band::triangle('U'), Band::triangle('U')));
}

}  // namespace

constinit const Recipe gghrd_trial{"", "n", pencil_step<false>, nullptr, true};
constinit const Recipe hgeqz_trial{"", "n", pencil_step<true>, nullptr, true};
constinit const Recipe ggev_trial{"", "n", pencil<false>};
constinit const Recipe gges_trial{"", "n", pencil<true>, nullptr, true};
constinit const Recipe geev_trial{"NV VN", "n", geev<false>};
constinit const Recipe geevx_trial{"VN VN", "n", geev<true>, nullptr, true};
constinit const Recipe gees_trial{"VN NS", "n", gees<false>, nullptr, true};
constinit const Recipe geesx_trial{"VN NS", "n", gees<true>, nullptr, true};
constinit const Recipe gehrd_trial{"", "n", gehrd};
constinit const Recipe orghr_trial{"", "n", orghr};
constinit const Recipe hseqr_trial{"SE", "n", hseqr, nullptr, true};
constinit const Recipe trsen_trial{"", "n", trsen};
constinit const Recipe trevc_trial{"RLB", "n", trevc<false>};
constinit const Recipe trevc3_trial{"RLB", "n", trevc<true>};
constinit const Recipe trsyl_trial{"NC NC", "mn", trsyl<false>};
constinit const Recipe trsyl3_trial{"NC NC", "mn", trsyl<true>};

}  // namespace hoist::trials
