// geqp3 and gehrd from the caller's memory and back. A has no order in which the CPU could finish, so it is backed up.
#pragma once

#include "gpu/streaming/lapack_jobs.hpp"

namespace hoist::gpu {

// `pivots` becomes the column, counted from 0, that each step swapped in.
void factor_pivoted_qr(Session& session, const Operands& operands, Progress* progress);

struct HessenbergProblem {
  HostView a;
  Range active;
  HostView tau;
};

void reduce_to_hessenberg(Session& session, const HessenbergProblem& problem, Progress* progress);

}  // namespace hoist::gpu
