// Condition numbers of factored and triangular matrices, by LAPACK's estimator with the solves on the device.
#pragma once

#include <optional>
#include <vector>

#include "fallback/library.hpp"
#include "gpu/lapack/symmetric_pivoting.hpp"

namespace hoist::gpu {

// In the 1-norm. For the infinity norm, hand over the adjoint.
struct ConditionProblem {
  struct Progress {
    double reciprocal = 0;
    std::vector<std::byte> vectors;  // lacn2's last X and then its V, as LAPACK leaves them in `work`

    static bool has_written() { return false; }
  };

  enum class Kind : std::uint8_t { lu, cholesky, triangle, indefinite, general };  // the last is not factored yet
  Kind kind;
  HostView a;
  std::optional<double> norm;  // of the matrix; otherwise it is worked out
  const fallback::Library* cpu = nullptr;
  Swaps swaps;  // of indefinite factors
};

// Declines where a solve overflows, which LAPACK's scaled solves survive.
void run_job(Session& session, const ConditionProblem& problem, ConditionProblem::Progress* result);

}  // namespace hoist::gpu
