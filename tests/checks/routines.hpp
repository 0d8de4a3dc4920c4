// Any Level-3 or LAPACK routine by name: a random problem of a given size, the call, and the check.
#pragma once

#include "tests/checks/lapack.hpp"

namespace hoist::test {

// For LAPACK, n is the order of a square matrix, and k counts right-hand sides or the vectors that Q is applied to.
// The LQ routines get the transposed shape, so m >= n is their usual case too.
struct Shape {
  int m;
  int n;
  int k;
};

Words lapack_routines();
bool takes_rectangles(const std::string& routine);

// Random padding, spelling and workspace.
Lapack random_lapack(Precision p);

// These return all that the routine wrote, for comparing bits.
Output check_lapack(const Lapack& lapack, const std::string& routine, Shape shape);
Output check_routine(Precision p, const std::string& routine, Shape shape);

// The routines that are not split, and so go to the CPU if the device cannot do them; and geqrt, which needs two
// columns.
Words whole_routines();
Output check_whole(const Lapack& lapack, const std::string& routine, Shape shape);
Output check_orthogonal(const Lapack& lapack, const std::string& routine, Shape shape);
Output check_pivoted_qr(const Lapack& lapack, const Dense& a);
Output check_hessenberg(const Lapack& lapack, int n, int first, int last);

// Factorisations that must report this column, counted from 0, although a later one fails too.
void check_singular_lu(Precision p, int m, int n, int column);
void check_indefinite_cholesky(Precision p, char uplo, int n, int column);

// One below, at and one above each power of two from 4 up to the limit: the edges of Hoist's blocks.
std::vector<int> block_edges(int limit = 1024);

}  // namespace hoist::test
