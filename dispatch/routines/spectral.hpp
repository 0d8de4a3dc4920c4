// What the eigenvalue and SVD drivers share.
#pragma once

#include "dispatch/routines/lapack.hpp"
#include "gpu/jobs/spectral_jobs.hpp"

namespace hoist::dispatch {

// The device has one method for all drivers, but how the CPU library would find the vectors decides which side is
// faster, and how accurate those of a graded matrix have to be.
enum class CpuMethod : std::uint8_t { qr_iteration, inverse_iteration, representation_tree, divide_and_conquer };

// Up to this size, LAPACK's divide-and-conquer drivers use QR iteration.
inline constexpr Index largest_leaf = 25;

inline CpuMethod method_at(Index size, CpuMethod named) {
  return named == CpuMethod::divide_and_conquer && size <= largest_leaf ? CpuMethod::qr_iteration : named;
}

inline gpu::Accuracy accuracy_of(CpuMethod method, bool has_vectors) {
  if (!has_vectors) return gpu::Accuracy::values;
  return method == CpuMethod::divide_and_conquer ? gpu::Accuracy::half_of_vectors : gpu::Accuracy::vectors;
}

// OpenBLAS's speed at a stage, as a share of its GEMM's. QR iteration runs on one thread.
inline constexpr double reflector_efficiency = 0.3;
inline double vector_efficiency(CpuMethod method, double of_qr_iteration) {
  return method == CpuMethod::qr_iteration ? of_qr_iteration : reflector_efficiency;
}

struct Stage {
  double terms;
  double cpu_efficiency;
};

// The terms, over n³, of a reduction to tridiagonal form (to bidiagonal form twice as many) and of one set of vectors.
inline constexpr double reduction_terms = 2.0 / 3;
inline constexpr double vector_terms = 5.0 / 3;

Cost cost_of(Precision precision, std::initializer_list<Stage> stages, double square_terms, double bytes,
             double serial_columns);

// Runs the job, and stores its values.
template <class Problem>
std::optional<gpu::SpectralProgress> run_spectral(Call& call, const Cost& cost, const Problem& problem,
                                                  const HostView& tallest_output, const HostView& values) {
  if (!admit(call, cost, tallest_output)) return std::nullopt;
  auto result = run_whole(call, problem);
  for (Index i = 0; result && i < std::ssize(result->values); ++i) {
    store_scalar(values.precision, result->values[i], address_of(values, i));
  }
  return result;
}

// Whether any stored entry of a column-major matrix passes the test, in its real or its imaginary part.
bool holds(const HostView& a, bool (*test)(double));
inline bool is_nan(double x) { return std::isnan(x); }
inline bool is_not_finite(double x) { return !std::isfinite(x); }

// Inf and NaN are the CPU library's, except in the few jobs from which OpenBLAS has been seen never to return. A large
// call of one of those that holds any gets NaN in these outputs and info = 1.
Info refuse_if_not_finite(Call& call, const HostView& a, std::initializer_list<HostView> outputs);

// These leave a length that is enough in the first entry of a workspace, as Workspace::report does.
inline void report_length(IntegerArray iwork, Index length) { iwork.set(0, length); }
inline void report_length(const IfComplex<Array>& rwork, Index length) {
  if (rwork) store_length(rwork->real_vector(1), length);
}

}  // namespace hoist::dispatch
