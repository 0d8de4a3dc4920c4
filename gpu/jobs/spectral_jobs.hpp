// Eigenproblems, the SVD and minimum-norm least squares, from the caller's memory and back.
#pragma once

#include <vector>

#include "gpu/jobs/backup.hpp"
#include "gpu/spectral/scaling.hpp"

namespace hoist::gpu {

struct SpectralProgress : Overwrite {
  std::vector<double> values;
  Index rank = 0;
  Index indefinite_at = 0;  // the column of B, counted from 1, at which Cholesky failed
};

// Outputs that are not wanted are empty. One may be in the memory of A.
struct EigenProblem {
  using Progress = SpectralProgress;

  HostView a;        // Hermitian
  HostView vectors;  // only the columns of the eigenvalues that are found get written
  // The eigenvalues that are wanted have these places in ascending order or, if there are none, lie in (above, up_to].
  Range places;
  double above = 0;
  double up_to = 0;
  Accuracy accuracy = Accuracy::values;
  // For a generalized problem: the lower triangle of B, which its factor replaces, and LAPACK's type.
  HostView b;
  Index type = 1;
};

// sygst: the standard problem's matrix replaces A.
struct StandardForm {
  using Progress = Overwrite;

  Index type;
  HostView a;  // Hermitian
  HostView l;
};

struct SingularProblem {
  using Progress = SpectralProgress;

  HostView a;
  HostView u;
  HostView vt;
  Accuracy accuracy = Accuracy::values;
};

struct MinimumNormProblem {
  using Progress = SpectralProgress;

  HostView a;
  HostView b;        // as tall as the longer side of A; the solution replaces it
  double threshold;  // singular values up to this share of the largest count as zero
  Accuracy accuracy = Accuracy::values;
  bool wants_vectors = false;  // the right ones, which replace the leading rows of A
};

void run_job(Session& session, const EigenProblem& problem, SpectralProgress* progress);
void run_job(Session& session, const StandardForm& problem, Overwrite* progress);
void run_job(Session& session, const SingularProblem& problem, SpectralProgress* progress);
void run_job(Session& session, const MinimumNormProblem& problem, SpectralProgress* progress);

}  // namespace hoist::gpu
