// The eigenvalue, SVD and minimum-norm drivers as functions on Dense matrices, each with the check of its result.
#pragma once

#include "tests/checks/lapack.hpp"

namespace hoist::test {

// What a driver leaves behind. Eigenvectors, and the solution of a least-squares problem, are in `left`.
struct Spectrum {
  int info = 0;
  Dense values{0, 0};
  Dense left{0, 0};
  Dense vt{0, 0};
  int rank = 0;
};

// The eigenvalues that syevr is to find.
struct Selection {
  char range = 'A';
  double above = 0;
  double up_to = 0;
  int first = 0;
  int last = 0;
};

// What makes a problem a generalized one.
struct Metric {
  int type;
  Dense b;
};

// `driver` is "ev", "evd", "evr" or "evx". Only the last two take a selection. B's factor comes back in `vt`.
Spectrum eigen(const Lapack& lapack, const std::string& driver, char job, char uplo, const Dense& a,
               Selection selection = {}, const Metric* metric = nullptr);
// `jobs` has two letters for gesvd and one for gesdd.
Spectrum svd(const Lapack& lapack, const std::string& jobs, const Dense& a);
Spectrum gelsd(const Lapack& lapack, const Dense& a, const Dense& b, double rcond);
// The right singular vectors come back in `vt`.
Spectrum gelss(const Lapack& lapack, const Dense& a, const Dense& b, double rcond);

// These check the order of the values too.
void expect_eigenpairs(Precision p, const Dense& a, const Spectrum& result);
void expect_svd(Precision p, const Dense& a, const Spectrum& result);

void expect_close(Precision p, long double scale, const Dense& a, const Dense& b);
Dense diagonal_matrix(const Dense& values, int rows, int columns);

}  // namespace hoist::test
