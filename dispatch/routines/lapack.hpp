// What the LAPACK routines of this folder share.
//
// A call that is too large for the device is split on the host, around Level-3 calls. The same recursion finishes a
// call from the columns that a failed device has written.
#pragma once

#include <cmath>

#include "dispatch/routines/attempt.hpp"
#include "dispatch/routines/cpu_blas.hpp"
#include "dispatch/routines/level3.hpp"
#include "dispatch/routines/signature.hpp"
#include "gpu/jobs/condition_job.hpp"
#include "gpu/jobs/triangle_job.hpp"
#include "gpu/lapack/inspect.hpp"

namespace hoist::dispatch {

// LAPACK's `info`, or nothing if the call stays on the CPU with its operands untouched.
using Info = std::optional<Index>;

// The arguments are all read before this looks at whether they are valid.
template <class... Parameters, class... Arguments>
bool offer_lapack(Reader& reader, IntegerArray info, Info (*offer)(Call&, Parameters...),
                  const Arguments&... arguments) {
  const Info result = reader.valid ? offer(reader, arguments...) : std::nullopt;
  if (result) info.set(0, *result);
  return result.has_value();
}

// For a job that leaves nothing to report.
template <class Problem>
Info offer_whole(Call& call, const Cost& cost, const Problem& problem) {
  return admit(call, cost) && run_whole(call, problem) ? Info(0) : std::nullopt;
}

// Stores the length of a workspace in its first entry. A float is rounded up, so that a program which allocates that
// much has enough.
void store_length(const HostView& workspace, Index length);

// The device needs no workspace, so a query (lwork = -1) goes to the CPU library, whose answer serves either route.
class Workspace {
 public:
  Workspace(Reader& reader, Array work, Index length, Index least) : first_(work.vector(1)), length_(length) {
    reader.require(length >= std::max<Index>(least, 1));
    if (reader.valid) reader.workspace = {first_.memory, static_cast<std::size_t>(length * size_of(reader.precision))};
  }

  // LAPACK leaves a length that is enough in the first entry.
  bool report(bool handled) const {
    if (handled) store_length(first_, length_);
    return handled;
  }

 private:
  HostView first_;
  Index length_;
};

// A triangle as a lower one: U' U = L L' and U U' = L' L for L = U', and inverse(U) is inverse(L)'.
inline HostView lower_triangle(Array a, Index n, Index lda, Uplo uplo, Diagonal diagonal = Diagonal::stored) {
  const HostView triangle = a.matrix(n, n, lda).triangle(uplo.part(), diagonal);
  return uplo == 'L' ? triangle : triangle.adjoint();
}

template <Rest rest>
HostView mirrored(Array a, Index n, Index lda, Uplo uplo) {
  const HostView all = a.matrix(n, n, lda);
  return rest == Rest::hermitian ? all.hermitian(uplo.part()) : all.symmetric(uplo.part());
}

// Flag clears the bit that makes a letter lower case, also in the digit.
struct Norm : Flag<0, 'O', 'I', '1' & ~0x20> {
  using Flag::Flag;
  HostView operator()(const HostView& v) const { return letter == 'I' ? v.adjoint() : v; }
};

// `terms` counts multiplications with their additions, and `square_terms` those of the n by n case, over n³.
inline Cost lapack_cost(Precision precision, double terms, double square_terms, double bytes, double serial_columns,
                        double cpu_efficiency) {
  return {std::cbrt(terms / square_terms), terms * flops_per_term(precision), bytes, serial_columns, cpu_efficiency};
}

// The terms in LU of an m by n matrix. QR has twice as many, and Cholesky half.
inline double elimination_terms(const HostView& a) {
  const auto steps = static_cast<double>(std::min(a.rows, a.cols));
  return steps * steps * (static_cast<double>(std::max(a.rows, a.cols)) / 2 - steps / 6);
}

// The terms in solving with both triangles of a factorisation.
inline double substitution_terms(const HostView& b) { return static_cast<double>(b.rows) * b.rows * b.cols; }

inline Cost solve_cost(const HostView& factors, const HostView& b) {
  const double bytes = factors.stored_bytes() + 2.0 * b.bytes();
  return reading_alone(lapack_cost(b.precision, substitution_terms(b), 1, bytes, b.rows / 2.0, 0.9), factors.bytes());
}

// Calls a LAPACK routine whose last argument is `info`.
template <class... Arguments>
Index lapack_on_cpu(Call& call, const char* routine, const Arguments&... arguments) {
  Index info = 0;
  on_cpu(call).call(call.precision, routine, {arguments..., static_cast<const void*>(&info)});
  return Integers{&info, call.cpu->wide()}[0];
}

// For an admitted call that turns out to have nothing to compute, such as one with a singular triangle.
inline Info leave_to_cpu(Call& call) {
  call.reason = Reason::trivial;
  return std::nullopt;
}

inline HostView columns_after(const HostView& a, Index count) { return a.col_block({count, a.cols}); }

inline bool is_singular(const HostView& t) {
  return t.diagonal != Diagonal::unit && gpu::first_on_diagonal(t, gpu::is_zero) != 0;
}

// gecon, pocon and trcon.
bool estimate_condition(Reader& reader, gpu::ConditionProblem problem, Array rcond, Array work, IntegerArray info);

// trtri, lauum and potri: as a whole call, and as a piece of an admitted one.
Info offer_triangle_function(Call& call, const gpu::TriangleFunction& problem);
void carry_out(Call& call, const gpu::TriangleFunction& problem);

}  // namespace hoist::dispatch
