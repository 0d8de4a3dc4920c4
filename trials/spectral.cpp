// Hermitian eigenproblems and the SVD.
#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "trials/trial.hpp"

namespace hoist::trials {
namespace {

void expect_order(const Matrix& values, bool ascending) {
  std::vector<double> list(values.rows);
  for (Index i = 0; i < values.rows; ++i) list[ascending ? i : values.rows - 1 - i] = values.at(i).real();
  if (!std::ranges::is_sorted(list)) throw WrongResult("the values are out of order");
}

// All the eigenvalues, or all the singular values, have the norm of their matrix.
double norm_residual(const Trial& trial, const LinearMap& a, const Matrix& values) {
  const double ratio = frobenius_norm(dense(values)) / frobenius_norm(a);
  return std::isfinite(ratio) ? trial.in_units(std::abs(ratio - 1)) : INFINITY;
}

// Z has orthonormal columns, and A Z = Z D.
double basis_residual(const Trial& trial, const LinearMap& a, const LinearMap& z, const LinearMap& d) {
  return std::max(trial.residual(a * z, z * d), trial.residual(adjoint(z) * z, identity(z.cols, z.cols)));
}

// `values` and `vectors` may be a part of the spectrum only if the job is V.
double eigen_residual(Trial& trial, char job, const LinearMap& a, const Matrix& values, const Matrix& vectors) {
  expect_order(values, true);
  if (job == 'N') return norm_residual(trial, a, values);
  return basis_residual(trial, a, dense(vectors.corner(a.rows, values.rows)), diagonal(values));
}

// The arguments that end syev, syevd, sygv and sygvd.
Arguments with_workspace(Trial& trial, const Case& call, bool divides, Arguments arguments) {
  arguments.insert(
      arguments.end(),
      {Workspace{}, trial.if_complex(divides ? Argument(Workspace{Workspace::real}) : trial.scratch(3 * call.n)),
       divides ? Argument(Workspace{Workspace::integer}) : Omitted{}, Info{}});
  return arguments;
}

template <bool divides>
double syev(Trial& trial, const Case& call) {
  const char job = call.flags[0];
  const char uplo = call.flags[1];
  const Matrix a = trial.updated(call.n, call.n, Fill::hermitian, job == 'V' ? Band{} : Band::triangle(uplo));
  const Matrix values = trial.real_output(call.n);
  trial.run(with_workspace(trial, call, divides, {job, uplo, call.n, a, Array(values)}));
  return eigen_residual(trial, job, mirrored(trial.original(a), uplo), values, a);
}

// A Z = B Z D for the leading columns of Z, which are orthonormal in B's inner product.
double generalized_residual(Trial& trial, char uplo, const Matrix& a, const Matrix& b, const Matrix& values,
                            const Matrix& z) {
  expect_order(values, true);
  const LinearMap bz = mirrored(trial.original(b), uplo) * dense(z);
  return std::max(trial.residual(mirrored(trial.original(a), uplo) * dense(z), bz * diagonal(values)),
                  trial.residual(adjoint(dense(z)) * bz, identity(z.cols, z.cols)));
}

constexpr Index first_type = 1;

template <bool divides>
double sygv(Trial& trial, const Case& call) {
  const char uplo = call.flags[1];
  const Matrix a = trial.updated(call.n, call.n, Fill::hermitian);
  const Matrix b = trial.updated(call.n, call.n, Fill::definite, Band::triangle(uplo));
  const Matrix values = trial.real_output(call.n);
  trial.run(with_workspace(trial, call, divides, {first_type, 'V', uplo, call.n, a, b, Array(values)}));
  return generalized_residual(trial, uplo, a, b, values, a);
}

// The lowest eighth of the pairs, as programs for electronic structure want them.
template <bool generalized>
double syevx(Trial& trial, const Case& call) {
  const char uplo = call.flags[0];
  const Index wanted = (call.n + 7) / 8;
  const Matrix a = trial.updated(call.n, call.n, Fill::hermitian, Band::triangle(uplo));
  const Matrix b = trial.updated(generalized ? call.n : 1, call.n, Fill::definite, Band::triangle(uplo));
  const Matrix values = trial.real_output(call.n);
  const Matrix z = trial.output(call.n, wanted);
  int count = 0;
  trial.run({generalized ? Argument(first_type) : Omitted{},
             'V',
             'I',
             uplo,
             call.n,
             a,
             generalized ? Argument(b) : Omitted{},
             0.0,
             0.0,
             Index{1},
             wanted,
             0.0,
             Array(&count),
             Array(values),
             z,
             Workspace{},
             trial.if_complex(trial.scratch(7 * call.n)),
             trial.scratch(5 * call.n),
             trial.scratch(call.n),
             Info{}});
  if (count != wanted) throw WrongResult("the number of eigenvalues is wrong");
  const Matrix found = values.corner(wanted, 1);
  return generalized ? generalized_residual(trial, uplo, a, b, found, z)
                     : eigen_residual(trial, 'V', mirrored(trial.original(a), uplo), found, z);
}

double sygst(Trial& trial, const Case& call) {
  const char uplo = call.flags[0];
  const Matrix a = trial.updated(call.n, call.n, Fill::hermitian, Band::triangle(uplo));
  const Matrix factor = trial.input(call.n, call.n, Fill::definite);
  trial.run({first_type, uplo, call.n, a, factor, Info{}});
  const LinearMap l = op(uplo == 'L' ? 'N' : 'C', triangle(factor, uplo));
  return trial.residual(l * mirrored(a, uplo) * adjoint(l), mirrored(trial.original(a), uplo));
}

// Range I asks for the upper half of the spectrum by index, and range V for its positive part.
double syevr(Trial& trial, const Case& call) {
  const char job = call.flags[0];
  const char range = call.flags[1];
  const char uplo = call.flags[2];
  const Matrix a = trial.updated(call.n, call.n, Fill::hermitian, Band::triangle(uplo));
  const Matrix values = trial.real_output(call.n);
  const Matrix vectors = trial.output(job == 'V' ? call.n : 1, call.n);
  std::vector<int> support(2 * call.n);
  int count = 0;
  const auto arguments = [&](char wanted_job, char wanted, const Matrix& destination) -> Arguments {
    return {wanted_job,
            wanted,
            uplo,
            call.n,
            a,
            0.0,
            2 * static_cast<double>(call.n),
            call.n / 2 + 1,
            call.n,
            0.0,
            Array(&count),
            Array(destination),
            vectors,
            Array(support.data()),
            Workspace{},
            trial.if_complex(Workspace{Workspace::real}),
            Workspace{Workspace::integer},
            Info{}};
  };
  trial.run(arguments(job, range, values));
  const Index expected = range == 'A'   ? call.n
                         : range == 'I' ? call.n - call.n / 2
                                        : std::clamp<Index>(count, 0, call.n);
  if (count != expected) throw WrongResult("the number of eigenvalues is wrong");
  const Matrix found = values.corner(expected, 1);
  const LinearMap before = mirrored(trial.original(a), uplo);
  double residual = job == 'V' || range == 'A' ? eigen_residual(trial, job, before, found, vectors) : 0;
  if (range == 'A') return residual;

  // Only the whole spectrum can show that these are the right part of it.
  const Matrix all = trial.real_output(call.n);
  trial.run_again(arguments('N', 'A', all));
  residual = std::max(residual, eigen_residual(trial, 'N', before, all, vectors));
  const Index left_out = call.n - expected;
  double gap = range == 'V' && left_out > 0 ? std::max(all.at(left_out - 1).real(), 0.0) : 0;
  for (Index i = 0; i < expected; ++i) {
    if (std::isnan(found.at(i).real())) return INFINITY;
    gap = std::max(gap, std::abs(found.at(i) - all.at(left_out + i)));
  }
  return std::max(residual, trial.in_units(gap / std::max(std::abs(all.at(0)), std::abs(all.at(call.n - 1)))));
}

// The operands of an SVD. A job is A (all vectors), S (the leading ones), O (those, written over A) or N (none).
struct Decomposition {
  Decomposition(Trial& trial, const Case& call, char left_job, char right_job)
      : job_u(left_job),
        job_vt(right_job),
        rank(std::min(call.m, call.n)),
        a(trial.updated(call.m, call.n)),
        values(trial.real_output(rank)),
        u(trial.output(call.m, count(job_u, call.m))),
        vt(trial.output(count(job_vt, call.n), call.n)) {}

  double residual(Trial& trial) const {
    expect_order(values, false);
    if (values.at(rank - 1).real() < 0) throw WrongResult("a singular value is negative");
    const LinearMap before = dense(trial.original(a));
    const LinearMap left = dense(job_u == 'O' ? a.corner(a.rows, rank) : u);
    const LinearMap right = adjoint(dense(job_vt == 'O' ? a.corner(rank, a.cols) : vt));
    const LinearMap sigma = identity(left.cols, rank) * diagonal(values) * identity(rank, right.cols);
    const auto squares = [&](Index order) {
      return identity(order, rank) * diagonal(values) * diagonal(values) * identity(rank, order);
    };
    double worst = norm_residual(trial, before, values);
    if (job_u != 'N')
      worst = std::max(worst, basis_residual(trial, before * adjoint(before), left, squares(left.cols)));
    if (job_vt != 'N')
      worst = std::max(worst, basis_residual(trial, adjoint(before) * before, right, squares(right.cols)));
    if (job_u != 'N' && job_vt != 'N') worst = std::max(worst, trial.residual(before, left * sigma * adjoint(right)));
    return worst;
  }

  Index count(char job, Index order) const { return job == 'A' ? order : job == 'S' ? rank : 1; }

  char job_u;
  char job_vt;
  Index rank;
  Matrix a;
  Matrix values;
  Matrix u;
  Matrix vt;
};

double gesvd(Trial& trial, const Case& call) {
  const Decomposition svd(trial, call, call.flags[0], call.flags[1]);
  trial.run({svd.job_u, svd.job_vt, call.m, call.n, svd.a, Array(svd.values), svd.u, svd.vt, Workspace{},
             trial.if_complex(trial.scratch(5 * svd.rank)), Info{}});
  return svd.residual(trial);
}

bool overwrites_once(Case& call) { return call.flags[0] != 'O' || call.flags[1] != 'O'; }

double gesdd(Trial& trial, const Case& call) {
  const char job = call.flags[0];
  const bool tall = call.m >= call.n;
  const Decomposition svd(trial, call, job == 'O' && !tall ? 'S' : job, job == 'O' && tall ? 'S' : job);
  const bool needs_squares = job != 'N' && is_complex(call.precision);
  const Index reals = svd.rank * (7 + (needs_squares ? 3 * svd.rank + 2 * std::max(call.m, call.n) : 0));
  std::vector<int> integers(8 * svd.rank);
  trial.run({job, call.m, call.n, svd.a, Array(svd.values), svd.u, svd.vt, Workspace{},
             trial.if_complex(trial.scratch(reals)), Array(integers.data()), Info{}});
  return svd.residual(trial);
}

}  // namespace

constinit const Recipe syev_trial{"VN LU", "n", syev<false>};
constinit const Recipe syevd_trial{"VN LU", "n", syev<true>};
constinit const Recipe syevr_trial{"VN AIV LU", "n", syevr};
constinit const Recipe sygv_trial{"V LU", "n", sygv<false>};
constinit const Recipe sygvd_trial{"V LU", "n", sygv<true>};
constinit const Recipe syevx_trial{"LU", "n", syevx<false>};
constinit const Recipe sygvx_trial{"LU", "n", syevx<true>};
constinit const Recipe sygst_trial{"LU", "n", sygst};
constinit const Recipe gesvd_trial{"SAON SAON", "mn", gesvd, overwrites_once};
constinit const Recipe gesdd_trial{"SAON", "mn", gesdd};

}  // namespace hoist::trials
