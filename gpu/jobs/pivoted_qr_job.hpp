// geqp3, from the caller's memory and back.
#pragma once

#include <vector>

#include "gpu/jobs/backup.hpp"

namespace hoist::gpu {

struct PivotedQr {
  struct Progress : Overwrite {
    std::vector<std::int32_t> swaps;  // the column, counted from 1, that each step swapped in
  };

  HostView a;
  HostView tau;
};

void run_job(Session& session, const PivotedQr& problem, PivotedQr::Progress* progress);

}  // namespace hoist::gpu
