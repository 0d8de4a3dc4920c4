// Level 3, and the two Level-2 routines that have a device form.
#include "trials/trial.hpp"

namespace hoist::trials {
namespace {

constexpr Index unit_stride = 1;

// An input that is rows x cols once `trans` has been applied to it.
Matrix input_for(Trial& trial, char trans, Index rows, Index cols) {
  return trans == 'N' ? trial.input(rows, cols) : trial.input(cols, rows);
}

// The C of C = alpha (a product) + beta C. With `mirror`, only its `uplo` triangle is stored.
struct Accumulator {
  Accumulator(Trial& trial, const Case& call, Index rows, Index cols, char stored = 0, char mirroring = 0)
      : trial_(trial), beta_(mirroring == 'C' ? call.beta.real() : call.beta), uplo_(stored), mirror_(mirroring) {
    const Band written = mirror_ == 0 ? Band{} : Band::triangle(uplo_);
    matrix = beta_ == 0.0 ? trial.output(rows, cols, written)
                          : trial.updated(rows, cols, mirror_ == 'C' ? Fill::hermitian : Fill::random, written);
  }

  double residual(const LinearMap& product) const {
    return trial_.residual(beta_ == 0.0 ? product : product + beta_ * whole(trial_.original(matrix)), whole(matrix));
  }

  Matrix matrix;

 private:
  LinearMap whole(const Matrix& c) const { return mirror_ == 0 ? dense(c) : mirrored(c, uplo_, mirror_); }

  Trial& trial_;
  Scalar beta_;
  char uplo_;
  char mirror_;
};

double gemm(Trial& trial, const Case& call) {
  const char trans_a = call.flags[0];
  const char trans_b = call.flags[1];
  const Matrix a = input_for(trial, trans_a, call.m, call.k);
  const Matrix b = input_for(trial, trans_b, call.k, call.n);
  const Accumulator c(trial, call, call.m, call.n);
  trial.run({trans_a, trans_b, call.m, call.n, call.k, call.alpha, a, b, call.beta, c.matrix});
  return c.residual(call.alpha * op(trans_a, dense(a)) * op(trans_b, dense(b)));
}

// A vector cannot probe one triangle of a general product, so op(B) = D op(A)^T makes the product symmetric.
double gemmt(Trial& trial, const Case& call) {
  const char uplo = call.flags[0];
  const char trans_a = call.flags[1];
  const char trans_b = call.flags[2];
  const Matrix a = input_for(trial, trans_a, call.n, call.k);
  const Matrix b = input_for(trial, trans_b, call.k, call.n);
  parallel_for(call.k, call.n, [&](Index begin, Index end) {
    for (Index l = begin; l < end; ++l) {
      for (Index i = 0; i < call.n; ++i) {
        Scalar entry = (l % 2 == 0 ? 1.0 : -2.0) * (trans_a == 'N' ? a.at(i, l) : a.at(l, i));
        if ((trans_a == 'C') != (trans_b == 'C')) entry = std::conj(entry);
        trans_b == 'N' ? b.set(l, i, entry) : b.set(i, l, entry);
      }
    }
  });
  const Accumulator c(trial, call, call.n, call.n, uplo, 'T');
  trial.run({uplo, trans_a, trans_b, call.n, call.k, call.alpha, a, b, call.beta, c.matrix});
  return c.residual(call.alpha * op(trans_a, dense(a)) * op(trans_b, dense(b)));
}

// `mirror` is T for the symmetric routines and C for the Hermitian ones.
template <char mirror>
double symm(Trial& trial, const Case& call) {
  const char side = call.flags[0];
  const char uplo = call.flags[1];
  const Index order = side == 'L' ? call.m : call.n;
  const Matrix a = trial.input(order, order, mirror == 'C' ? Fill::hermitian : Fill::random);
  const Matrix b = trial.input(call.m, call.n);
  const Accumulator c(trial, call, call.m, call.n);
  trial.run({side, uplo, call.m, call.n, call.alpha, a, b, call.beta, c.matrix});
  return c.residual(call.alpha * on_side(side, mirrored(a, uplo, mirror), dense(b)));
}

// Where herk and her2k take a real scalar, they read the real part of the one that they are passed.
template <char mirror, int rank>
double rank_update(Trial& trial, const Case& call) {
  const char uplo = call.flags[0];
  const char trans = call.flags[1];
  const Matrix a = input_for(trial, trans, call.n, call.k);
  const Matrix b = rank == 2 ? input_for(trial, trans, call.n, call.k) : a;
  const Accumulator c(trial, call, call.n, call.n, uplo, mirror);
  const Scalar alpha = mirror == 'C' && rank == 1 ? call.alpha.real() : call.alpha;
  trial.run({uplo, trans, call.n, call.k, alpha, a, rank == 2 ? Argument(b) : Omitted{}, call.beta, c.matrix});
  const LinearMap product = alpha * op(trans, dense(a)) * op(mirror, op(trans, dense(b)));
  return c.residual(rank == 2 ? product + op(mirror, product) : product);
}

template <bool solves>
double triangular(Trial& trial, const Case& call) {
  const auto [side, uplo, trans, diag, end] = call.flags;
  const Index order = side == 'L' ? call.m : call.n;
  const Matrix a = trial.input(order, order, solves ? Fill::dominant : Fill::random);
  const Matrix b = trial.updated(call.m, call.n);
  trial.run({side, uplo, trans, diag, call.m, call.n, call.alpha, a, b});
  const LinearMap factor = op(trans, triangle(a, uplo, diag));
  const LinearMap before = call.alpha * dense(trial.original(b));
  return solves ? trial.residual(on_side(side, factor, dense(b)), before)
                : trial.residual(on_side(side, factor, before), dense(b));
}

double gemv(Trial& trial, const Case& call) {
  const char trans = call.flags[0];
  const Matrix a = trial.input(call.m, call.n);
  const LinearMap factor = op(trans, dense(a));
  const Matrix x = trial.input(factor.cols, 1);
  const Accumulator y(trial, call, factor.rows, 1);
  trial.run({trans, call.m, call.n, call.alpha, a, Array(x), unit_stride, call.beta, Array(y.matrix), unit_stride});
  return y.residual(call.alpha * factor * dense(x));
}

double hemv(Trial& trial, const Case& call) {
  const char uplo = call.flags[0];
  const Matrix a = trial.input(call.n, call.n, Fill::hermitian);
  const Matrix x = trial.input(call.n, 1);
  const Accumulator y(trial, call, call.n, 1);
  trial.run({uplo, call.n, call.alpha, a, Array(x), unit_stride, call.beta, Array(y.matrix), unit_stride});
  return y.residual(call.alpha * mirrored(a, uplo) * dense(x));
}

}  // namespace

constinit const Recipe gemm_trial{"NTC NTC", "mnk", gemm};
constinit const Recipe gemmt_trial{"LU NTC NTC", "nk", gemmt};
constinit const Recipe symm_trial{"LR LU", "mn", symm<'T'>};
constinit const Recipe hemm_trial{"LR LU", "mn", symm<'C'>};
constinit const Recipe syrk_trial{"LU NT", "nk", rank_update<'T', 1>};
constinit const Recipe herk_trial{"LU NC", "nk", rank_update<'C', 1>};
constinit const Recipe syr2k_trial{"LU NT", "nk", rank_update<'T', 2>};
constinit const Recipe her2k_trial{"LU NC", "nk", rank_update<'C', 2>};
constinit const Recipe trmm_trial{"LR LU NTC NU", "mn", triangular<false>};
constinit const Recipe trsm_trial{"LR LU NTC NU", "mn", triangular<true>};
constinit const Recipe gemv_trial{"NTC", "mn", gemv};
constinit const Recipe symv_trial{"LU", "n", hemv};

}  // namespace hoist::trials
