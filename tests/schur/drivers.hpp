// The drivers of the general eigenproblem as functions on Dense matrices, and the checks of their results.
#pragma once

#include <functional>

#include "tests/checks/lapack.hpp"

namespace hoist::test {

using Values = std::vector<Value>;

// W, or the WR and WI of a real routine.
class StoredValues {
 public:
  StoredValues(const Lapack& lapack, int n);

  // The arguments before and after it, with its own in between.
  Arguments between(Arguments before, const Arguments& after) const;
  Values read() const;

 private:
  Precision p_;
  Matrix first_;
  Matrix imaginary_;
};

// What a driver leaves behind, with empty matrices for what it was not asked for.
struct Eigensystem {
  int info = 0;
  Values values;
  Dense a{0, 0};
  Dense left{0, 0};
  Dense right{0, 0};  // or the Schur vectors
  int count = 0;      // of the selected eigenvalues
  int first = 0;
  int last = 0;
  Dense factors{0, 0};
  double norm = 0;
  Dense of_values{0, 0};  // reciprocal condition numbers
  Dense of_vectors{0, 0};
};

// `jobs` is the letters for the left and the right vectors.
Eigensystem geev(const Lapack& lapack, const std::string& jobs, const Dense& a);
Eigensystem geevx(const Lapack& lapack, char balance, const std::string& jobs, char sense, const Dense& a);
// With a `sense` it is geesx, and with a `select` it sorts.
Eigensystem gees(const Lapack& lapack, char job, const Dense& a, const std::function<bool(Value)>& select = {},
                 char sense = 0);

// A real routine's vectors as complex ones.
Dense complex_vectors(Precision p, const Values& values, const Dense& vectors);
// A V = V D, or the same for left vectors, to within rounding errors of A.
void expect_vectors(Precision p, const Dense& a, const Values& values, const Dense& vectors, bool left);
// Also that pairs are in order, and vectors normalised, as geev has them.
void expect_eigensystem(Precision p, const Dense& a, const Eigensystem& result);
// T is in LAPACK's standard form with these eigenvalues, Z is unitary, and A Z = Z T.
void expect_schur_form(Precision p, const Dense& a, const Values& values, const Dense& t, const Dense& z);
// The largest distance from a value to the nearest of the others.
double distance(const Values& values, const Values& others);

inline Lapack plain_lapack(Precision p) { return {.p = p, .library = Library::openblas}; }

}  // namespace hoist::test
