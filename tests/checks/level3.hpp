// One description, one call and one check for every Level-3 routine.
#pragma once

#include "tests/support/call.hpp"

namespace hoist::test {

// The output is m x n. The routines with a triangular output ignore m, and those with a side ignore k.
struct Level3 {
  std::string routine;
  int m;
  int n;
  int k;
  char side = 'L';
  char uplo = 'L';
  char trans_a = 'N';
  char trans_b = 'N';
  char diag = 'N';
  Value alpha = 1;
  Value beta = 0;
  Api api = Api::fortran;
  Layout layout;
  bool lower_case = false;
  bool b_is_a = false;

  bool is_triangular() const { return routine.starts_with("tr"); }
  bool is_symmetric_product() const { return routine == "symm" || routine == "hemm"; }
  bool is_rank_update() const { return routine.ends_with('k'); }
  bool has_side() const { return is_triangular() || is_symmetric_product(); }
  bool has_b() const { return !is_triangular() && !routine.ends_with("rk"); }
  bool has_triangular_output() const { return is_rank_update() || routine == "gemmt"; }
  bool has_real_output_diagonal() const { return routine.starts_with("her"); }
  // 'C' for the Hermitian routines, else 'T'.
  char mirror() const { return routine.starts_with("he") ? 'C' : 'T'; }
  Part part_of_a() const;
  Part part_of_c() const;
};

// As stored, before any transposing. `c` is the operand that is overwritten, which trmm and trsm call B.
struct Operands {
  Dense a;
  Dense b;
  Dense c;
};

// The result is alpha * left * right + ..., or for trsm the right-hand side is left * right.
struct Factors {
  Dense left;
  Dense right;
};

Words level3_routines(Precision p);

// Random flags, scalars, interface and padding.
Level3 random_level3(Precision p, const std::string& routine, int m, int n, int k);
std::vector<Level3> with_every_flag(Precision p, const Level3& call);

Operands random_operands(Precision p, const Level3& call);

// `in_place` is what trmm or trsm multiplies by its triangle.
Factors factors_of(const Level3& call, const Dense& a, const Dense& b, const Dense& in_place);

// The inputs are read-only, and whatever the routine must not read is NaN or unreadable.
Dense run_level3(Precision p, const Level3& call, const Operands& operands, Library library = Library::hoist);
void expect_level3_result(Precision p, const Level3& call, const Operands& operands, const Dense& result);

// These run the call and judge its result.
Dense check_level3(Precision p, const Level3& call, const Operands& operands);
Dense check_level3(Precision p, const Level3& call);

}  // namespace hoist::test
