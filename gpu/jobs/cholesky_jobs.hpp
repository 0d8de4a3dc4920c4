// potrf, potrs and posv, from the caller's memory and back. The matrices are lower triangles.
#pragma once

#include "gpu/jobs/factor_pipeline.hpp"

namespace hoist::gpu {

struct CholeskyFactorization {
  using Progress = FactorProgress;

  HostView a;
  HostView b;  // if it is not empty, the solution replaces it
};

struct CholeskySolve {
  using Progress = Index;  // the columns of B that are written

  HostView l;
  HostView b;
};

void run_job(Session& session, const CholeskyFactorization& problem, FactorProgress* progress);
void run_job(Session& session, const CholeskySolve& problem, Index* columns_written);

}  // namespace hoist::gpu
