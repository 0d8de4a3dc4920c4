// What the LAPACK routines of this folder share.
#pragma once

#include "dispatch/blas.hpp"
#include "dispatch/cpu_blas.hpp"
#include "dispatch/lapack.hpp"
#include "dispatch/router.hpp"
#include "gpu/lapack/inspect.hpp"
#include "gpu/streaming/lapack_jobs.hpp"

namespace hoist::dispatch {

// `terms` counts multiplications with their additions, and `square_terms` those of the n by n case, over n³.
inline Cost lapack_cost(Precision precision, double terms, double square_terms, double bytes, double serial_columns,
                        double cpu_efficiency) {
  return {terms / square_terms, terms * flops_per_term(precision), bytes, serial_columns, cpu_efficiency};
}

// The terms in LU of an m by n matrix. QR has twice as many, and Cholesky half.
inline double elimination_terms(const HostView& a) {
  const auto steps = static_cast<double>(std::min(a.rows, a.cols));
  return steps * steps * (static_cast<double>(std::max(a.rows, a.cols)) / 2 - steps / 6);
}

// The terms in solving with both triangles of a factorisation.
inline double substitution_terms(const HostView& b) { return static_cast<double>(b.rows) * b.rows * b.cols; }

inline Cost solve_cost(const HostView& factors, const HostView& b) {
  return lapack_cost(b.precision, substitution_terms(b), 1, factors.stored_bytes() + 2.0 * b.bytes(), b.rows / 2.0,
                     0.9);
}

// Admits a call whose outputs have columns short enough to be downloaded whole.
inline bool admit(Call& call, const Cost& cost, const HostView& tallest) {
  if (!admit(call, cost)) return false;
  if (tallest.col_block({0, 1}).bytes() <= gpu::largest_piece_bytes) return true;
  call.reason = Reason::memory;
  return false;
}

struct Attempt : gpu::Progress {
  Attempt(Call& call, const Cost& cost, const gpu::Operands& operands, gpu::LapackJob job)
      : outcome(attempt<gpu::Operands, gpu::Progress>(call, cost, operands, *this, job)) {
    call.device_worked = call.device_worked || a_columns > 0 || b_columns > 0;
  }

  bool done() const { return outcome == Outcome::done; }
  // Whether halves of a problem with this many columns are worth trying.
  bool should_halve(Index columns) const { return outcome == Outcome::too_large && columns > smallest_piece; }

  Outcome outcome;
};

// Calls a LAPACK routine whose last argument is `info`.
template <class... Arguments>
Index lapack_on_cpu(Call& call, const char* routine, const Arguments&... arguments) {
  Index info = 0;
  on_cpu(call).call(call.precision, routine, {arguments..., static_cast<const void*>(&info)});
  return Integers{&info, call.cpu.wide()}[0];
}

// For an admitted call that turns out to have nothing to compute, such as one with a singular triangle.
inline Info leave_to_cpu(Call& call) {
  call.reason = Reason::trivial;
  return std::nullopt;
}

// L = inverse(L), as a piece of an admitted call.
void invert_triangle(Call& call, const HostView& l);

inline HostView columns_after(const HostView& a, Index count) { return a.col_block({count, a.cols}); }

}  // namespace hoist::dispatch
