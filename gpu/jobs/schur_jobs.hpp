// The general eigenproblem and its parts, from the caller's memory and back. Outputs that are not wanted are empty.
#pragma once

#include "fallback/library.hpp"
#include "gpu/jobs/backup.hpp"
#include "gpu/schur/balance.hpp"

namespace hoist::gpu {

struct SchurProgress : Overwrite {
  std::vector<Scalar> values;
  Balancing balancing;
  double norm = 0;
  std::vector<double> conditions;
};

// geev, gees and their expert forms. The 1-norm of the balanced matrix comes with any balancing.
struct GeneralEigenProblem {
  using Progress = SchurProgress;

  HostView a;
  bool permutes = true;
  bool scales = false;
  bool wants_schur_form = false;  // which then replaces A
  HostView schur_vectors;
  HostView left;
  HostView right;
  bool wants_conditions = false;  // of the eigenvalues, which needs both kinds of vector
  bool has_usual_size = false;    // declines an A that LAPACK would scale first
  const fallback::Library* cpu = nullptr;
};

struct HessenbergReduction {
  using Progress = Overwrite;

  HostView a;
  Range active;
  HostView tau;
};

// Q replaces the reflectors.
struct HessenbergQ : HessenbergReduction {};

struct SchurIteration {
  using Progress = SchurProgress;

  HostView h;
  Range active;
  bool wants_schur_form = false;
  HostView z;  // its active block, or all of it if it is to begin as the identity
  bool reads_z = false;
  const fallback::Library* cpu = nullptr;
};

struct SchurReordering {
  using Progress = SchurProgress;

  HostView t;
  HostView z;
  fallback::Integers select;  // either of a pair stands for both
  const fallback::Library* cpu = nullptr;
};

struct SchurEigenvectors {
  using Progress = Overwrite;

  HostView t;
  HostView left;
  HostView right;
  bool transforms = false;             // the outputs hold the Schur vectors
  std::vector<std::int32_t> selected;  // the vectors that are wanted, unless all are
};

// op(A) X + sign X op(B) = C, where A and B are given with their op.
struct SylvesterEquation {
  using Progress = Overwrite;

  HostView a;
  HostView b;
  double sign = 1;
  HostView c;
};

void run_job(Session& session, const GeneralEigenProblem& problem, SchurProgress* progress);
void run_job(Session& session, const HessenbergReduction& problem, Overwrite* progress);
void run_job(Session& session, const HessenbergQ& problem, Overwrite* progress);
void run_job(Session& session, const SchurIteration& problem, SchurProgress* progress);
void run_job(Session& session, const SchurReordering& problem, SchurProgress* progress);
void run_job(Session& session, const SchurEigenvectors& problem, Overwrite* progress);
void run_job(Session& session, const SylvesterEquation& problem, Overwrite* progress);

}  // namespace hoist::gpu
