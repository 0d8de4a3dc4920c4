// The LAPACK routines as functions on Dense matrices, each with the check of its result.
#pragma once

#include "tests/support/call.hpp"

namespace hoist::test {

// Makes the calls below, and says how their operands lie in memory.
struct Lapack {
  Precision p;
  Layout layout;
  Library library = Library::hoist;
  bool minimum_workspace = false;  // or else what a query asks for
  bool lower_case = false;

  Matrix store(const Dense& values, Part part = Part::all) const {
    return {p, values, part, suited_to(library, layout)};
  }
  int call(const std::string& family, Arguments arguments) const;
  // Appends WORK and LWORK, and then the `last` arguments.
  int call_with_workspace(const std::string& family, Arguments arguments, int minimum,
                          const Arguments& last = {}) const;
};

// What a routine leaves behind: `a` is its matrix and `x` its right-hand sides.
struct Output {
  int info;
  Dense a;
  Dense x{0, 0};
  std::vector<int> pivots;
  Dense tau{0, 0};
};

void expect_info(const Output& output, int info);
void expect_solution(Precision p, const Dense& a, const Dense& x, const Dense& b);
void expect_inverse(Precision p, const Dense& a, const Dense& inverse);

Output getrf(const Lapack& lapack, const Dense& a);
Output getrs(const Lapack& lapack, char trans, const Output& lu, const Dense& b);
Output gesv(const Lapack& lapack, const Dense& a, const Dense& b);
Output getri(const Lapack& lapack, const Output& lu);

// P A, L and U.
struct LuParts {
  Dense permuted;
  Dense l;
  Dense u;
};
LuParts lu_parts(const Dense& a, const Output& lu);
void expect_pivots_in_range(const Output& lu);
void expect_lu(Precision p, const Dense& a, const Output& lu);

Output potrf(const Lapack& lapack, char uplo, const Dense& a);
Output potrs(const Lapack& lapack, char uplo, const Dense& factor, const Dense& b);
Output posv(const Lapack& lapack, char uplo, const Dense& a, const Dense& b);
Output potri(const Lapack& lapack, char uplo, const Dense& factor);
Output lauum(const Lapack& lapack, char uplo, const Dense& a);
void expect_cholesky(Precision p, char uplo, const Dense& a, const Dense& factor);

Output trtrs(const Lapack& lapack, char uplo, char trans, char diag, const Dense& a, const Dense& b);
Output trtri(const Lapack& lapack, char uplo, char diag, const Dense& a);

// LQ is QR of the conjugate transpose, and QL and RQ are those two reversed. These convert on the way in and out, so
// callers see only QR.
enum class Form { qr, lq, ql, rq };
inline constexpr std::array form_names{"qr", "lq", "ql", "rq"};
Output geqrf(const Lapack& lapack, Form form, const Dense& a);
Output orgqr(const Lapack& lapack, Form form, const Output& qr, int columns);
Output ormqr(const Lapack& lapack, Form form, char side, bool adjoint, const Output& qr, const Dense& c);
Output gels(const Lapack& lapack, char trans, const Dense& a, const Dense& b);
Output random_reflectors(Precision p, int rows, int count);
void expect_qr(Precision p, const Dense& a, const Output& qr);
// Checks that the result is Q C, Q^H C, C Q or C Q^H.
void expect_reflected(Precision p, char side, bool adjoint, const Output& qr, const Dense& c, const Dense& result);
void expect_least_squares(Precision p, const Dense& a, const Dense& b, const Dense& x_and_residual);

}  // namespace hoist::test
