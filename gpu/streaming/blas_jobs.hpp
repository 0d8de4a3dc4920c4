// BLAS calls from the caller's memory and back. Each counts the leading columns of its output that it has written.
#pragma once

#include "gpu/runtime/session.hpp"
#include "gpu/streaming/problems.hpp"

namespace hoist::gpu {

void run_job(Session& session, const Product& product, Index* columns_written);
void run_job(Session& session, const Solve& problem, Index* columns_written);
void run_job(Session& session, const VectorProduct& problem, Index* columns_written);

}  // namespace hoist::gpu
