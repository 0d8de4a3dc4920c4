// trtri, lauum and potri, from the caller's memory and back.
#pragma once

#include "gpu/runtime/session.hpp"

namespace hoist::gpu {

// Replaces a lower triangle L by its inverse, by L' L, or by the one and then the other.
struct TriangleFunction {
  using Progress = Index;  // the leading columns that are written

  HostView l;
  bool inverse;
  bool gram;
};

void run_job(Session& session, const TriangleFunction& problem, Index* columns_written);

}  // namespace hoist::gpu
