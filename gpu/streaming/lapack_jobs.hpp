// LAPACK calls from the caller's memory and back, each as one upload and one download.
#pragma once

#include <vector>

#include "gpu/lapack/lu.hpp"
#include "gpu/streaming/backup.hpp"

namespace hoist::gpu {

// How far a job got. Columns are the leading ones unless the job says otherwise.
struct Progress {
  Index a_columns = 0;
  Index b_columns = 0;
  Index info = 0;
  std::vector<Pivot> pivots;  // all of them, before any column is written
  Backup backup;
};

// The operands of any of the jobs. With no B, a job that would factor and solve only factors.
struct Operands {
  HostView a;
  HostView b;
  HostView tau;
  std::vector<Pivot> pivots;
  bool adjoint = false;  // Q' in place of Q, or A' in a least-squares problem
};

using LapackJob = void (*)(Session&, const Operands&, Progress*);

void factor_lu_and_solve(Session& session, const Operands& operands, Progress* progress);
// A transposed view of the factors solves the transposed system.
void solve_with_lu(Session& session, const Operands& operands, Progress* progress);
void invert_with_lu(Session& session, const Operands& operands, Progress* progress);

// In these A is a lower triangle.
void factor_cholesky_and_solve(Session& session, const Operands& operands, Progress* progress);
void solve_with_cholesky(Session& session, const Operands& operands, Progress* progress);
void invert_triangle(Session& session, const Operands& operands, Progress* progress);
void multiply_triangle(Session& session, const Operands& operands, Progress* progress);     // L' L
void invert_with_cholesky(Session& session, const Operands& operands, Progress* progress);  // both of those

// Writes each part of tau before its columns.
void factor_qr(Session& session, const Operands& operands, Progress* progress);
// Writes the last columns first, since those before them need only the reflectors that they replace.
void form_q(Session& session, const Operands& operands, Progress* progress);
void apply_q(Session& session, const Operands& operands, Progress* progress);
// A is not wide. Declines an A or a B that LAPACK would scale first.
void solve_least_squares(Session& session, const Operands& operands, Progress* progress);

}  // namespace hoist::gpu
