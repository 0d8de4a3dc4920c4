// lange and its relatives. The bus reads a matrix faster than the one thread on which LAPACK does.
#pragma once

#include "gpu/lapack/inspect.hpp"

namespace hoist::gpu {

struct NormProblem {
  struct Progress {
    Norms norms;

    static bool has_written() { return false; }
  };

  HostView a;
};

inline void run_job(Session& session, const NormProblem& problem, NormProblem::Progress* result) {
  session.require_room({problem.a.bytes()});
  result->norms = norms_of(session, session.bring(problem.a));
}

}  // namespace hoist::gpu
