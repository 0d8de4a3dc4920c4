// BLAS calls from the caller's memory and back. Each counts the columns of its output that it has written.
#pragma once

#include "gpu/jobs/problems.hpp"
#include "gpu/runtime/session.hpp"

namespace hoist::gpu {

// In the order of Product::columns_at().
void run_job(Session& session, const Product& product, Index* columns_written);
void run_job(Session& session, const VectorProduct& problem, Index* columns_written);

// B is written in blocks of rows, in the order of substitution, and the count runs on from one block to the next.
void run_job(Session& session, const Solve& problem, Index* columns_written);
Index block_height(const Solve& problem);

}  // namespace hoist::gpu
