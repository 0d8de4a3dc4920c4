// Eigenproblems, the SVD and minimum-norm least squares, from the caller's memory and back.
#pragma once

#include <vector>

#include "gpu/streaming/backup.hpp"

namespace hoist::gpu {

// Outputs that are not wanted are empty. One may be in the memory of A.
struct EigenProblem {
  HostView a;        // Hermitian
  HostView vectors;  // only the columns of the eigenvalues that are found get written
  // The eigenvalues that are wanted have these places in ascending order or, if there are none, lie in (above, up_to].
  Range places;
  double above = 0;
  double up_to = 0;
};

struct SingularProblem {
  HostView a;
  HostView u;
  HostView vt;
};

struct MinimumNormProblem {
  HostView a;
  HostView b;        // as tall as the longer side of A; the solution replaces it
  double threshold;  // singular values up to this share of the largest count as zero
};

struct SpectralResult {
  std::vector<double> values;
  Index rank = 0;
  // If a job fails after it has overwritten some of its input, this has the input.
  Backup backup;
  Index columns_overwritten = 0;
};

// Each declines an input with Inf or NaN before it writes anything.
void run_job(Session& session, const EigenProblem& problem, SpectralResult* result);
void run_job(Session& session, const SingularProblem& problem, SpectralResult* result);
void run_job(Session& session, const MinimumNormProblem& problem, SpectralResult* result);

}  // namespace hoist::gpu
