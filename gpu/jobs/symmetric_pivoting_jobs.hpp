// Symmetric and Hermitian indefinite systems, and pivoted Cholesky, from the caller's memory and back.
#pragma once

#include "gpu/jobs/backup.hpp"
#include "gpu/lapack/symmetric_pivoting.hpp"

namespace hoist::gpu {

struct PivotingProgress : Overwrite {
  SymmetricPivots pivots;
  std::vector<std::int32_t> order;  // of Cholesky's rows
};

// B may be empty, and is left alone if A is singular.
struct IndefiniteFactorization {
  using Progress = PivotingProgress;

  HostView a;
  HostView b;
};

// With an empty B, the inverse replaces the factors.
struct IndefiniteSolve {
  using Progress = Overwrite;

  HostView factors;
  Swaps swaps;
  HostView b;
};

// Only the columns up to the rank are written, and the pivot after them.
struct SemidefiniteFactorization {
  using Progress = PivotingProgress;

  HostView a;  // a lower triangle
  double tolerance;
};

void run_job(Session& session, const IndefiniteFactorization& problem, PivotingProgress* progress);
void run_job(Session& session, const IndefiniteSolve& problem, Overwrite* progress);
void run_job(Session& session, const SemidefiniteFactorization& problem, PivotingProgress* progress);

}  // namespace hoist::gpu
