// geqp3 and gehrd, from the caller's memory and back.
#pragma once

#include <vector>

#include "gpu/jobs/backup.hpp"

namespace hoist::gpu {

struct PivotedQr {
  struct Progress : Overwrite {
    std::vector<std::int32_t> swaps;  // the column, counted from 0, that each step swapped in
  };

  HostView a;
  HostView tau;
};

struct HessenbergReduction {
  using Progress = Overwrite;

  HostView a;
  Range active;
  HostView tau;
};

void run_job(Session& session, const PivotedQr& problem, PivotedQr::Progress* progress);
void run_job(Session& session, const HessenbergReduction& problem, Overwrite* progress);

}  // namespace hoist::gpu
