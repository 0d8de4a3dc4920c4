// QR and its relatives, from the caller's memory and back. Progress counts the columns that are written.
#pragma once

#include "gpu/jobs/backup.hpp"
#include "gpu/jobs/factor_pipeline.hpp"

namespace hoist::gpu {

// Each part of tau is written before its columns.
struct QrFactorization {
  using Progress = Index;

  HostView a;
  HostView tau;
  HostView t;  // geqrt's triangles, if it has rows, which are written before the last column of A
};

// The last columns of Q are written first, since those before them need only the reflectors that they replace.
struct QFormation {
  using Progress = Index;

  HostView a;
  HostView tau;
};

// C = Q C, or Q' C.
struct QProduct {
  using Progress = Index;

  HostView a;  // holds the reflectors
  HostView tau;
  bool adjoint;
  HostView c;
};

// A X = B, or A' X = B, for an A that is not wide. Declines an A or a B that LAPACK would scale first.
struct LeastSquares {
  using Progress = FactorProgress;

  HostView a;
  HostView tau;
  bool adjoint;
  HostView b;
};

// The same problem for QL or RQ, which are QR and LQ of the reversed matrix. These are done whole.
template <class Problem>
struct Reversed : Problem {
  using Progress = Overwrite;
};

void run_job(Session& session, const QrFactorization& problem, Index* columns_written);
void run_job(Session& session, const QFormation& problem, Index* columns_written);
void run_job(Session& session, const QProduct& problem, Index* columns_written);
void run_job(Session& session, const LeastSquares& problem, FactorProgress* progress);
void run_job(Session& session, const Reversed<QrFactorization>& problem, Overwrite* progress);
void run_job(Session& session, const Reversed<QFormation>& problem, Overwrite* progress);
void run_job(Session& session, const Reversed<QProduct>& problem, Overwrite* progress);

}  // namespace hoist::gpu
