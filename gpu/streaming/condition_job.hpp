// Condition numbers of factored and triangular matrices, by LAPACK's estimator with the solves on the device.
#pragma once

#include <optional>

#include "fallback/library.hpp"
#include "gpu/runtime/session.hpp"

namespace hoist::gpu {

// In the 1-norm. For the infinity norm, hand over the adjoint.
struct ConditionProblem {
  enum class Kind : std::uint8_t { lu, cholesky, triangle };
  Kind kind;
  HostView a;
  std::optional<double> norm;  // of the matrix; a triangle's is worked out
  const fallback::Library* cpu = nullptr;
};

// Gives the reciprocal. Declines where a solve overflows, which LAPACK's scaled solves survive.
void estimate_condition(Session& session, const ConditionProblem& problem, double* reciprocal);

}  // namespace hoist::gpu
