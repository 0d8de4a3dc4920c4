// getrf, getrs, gesv and getri, from the caller's memory and back.
#pragma once

#include <vector>

#include "gpu/jobs/backup.hpp"
#include "gpu/jobs/factor_pipeline.hpp"
#include "gpu/lapack/lu.hpp"

namespace hoist::gpu {

struct LuFactorization {
  struct Progress : FactorProgress {
    std::vector<Pivot> pivots;  // all of them, before any column is written
  };

  HostView a;
  HostView b;  // if it is not empty, the solution replaces it
};

struct LuSolve {
  using Progress = Index;  // the columns of B that are written

  HostView factors;  // a transposed view solves the transposed system
  std::vector<Pivot> pivots;
  HostView b;
};

struct LuInverse {
  using Progress = Overwrite;

  HostView factors;
  std::vector<Pivot> pivots;
};

void run_job(Session& session, const LuFactorization& problem, LuFactorization::Progress* progress);
void run_job(Session& session, const LuSolve& problem, Index* columns_written);
void run_job(Session& session, const LuInverse& problem, Overwrite* progress);

}  // namespace hoist::gpu
