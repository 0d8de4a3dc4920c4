// Eigenproblems, the SVD and minimum-norm least squares. Each gives `info`, or nothing if the call stays on the CPU
// with its input whole. An input with Inf or NaN gives NaN values and info = 1.
#pragma once

#include "dispatch/lapack.hpp"
#include "gpu/spectral/jobs.hpp"

namespace hoist::dispatch {

// The device has one method for all drivers, but how OpenBLAS would find the vectors decides which side is faster.
enum class CpuMethod : std::uint8_t { qr_iteration, divide_and_conquer };

// `found` gets the number of eigenvalues, unless it is null.
Info offer_eigenproblem(Call& call, const gpu::EigenProblem& problem, CpuMethod method, const HostView& values,
                        Integers found);
Info offer_svd(Call& call, const gpu::SingularProblem& problem, CpuMethod method, const HostView& values);
Info offer_minimum_norm(Call& call, const gpu::MinimumNormProblem& problem, const HostView& values, Integers rank);

}  // namespace hoist::dispatch
