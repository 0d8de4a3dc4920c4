// What the general eigenproblem's drivers share with the routines for their parts.
#pragma once

#include "dispatch/routines/spectral.hpp"
#include "gpu/jobs/schur_jobs.hpp"

namespace hoist::dispatch {

// The steps of a call, and the matrices that cross the bus.
struct SchurWork {
  bool reduces = false;
  bool iterates = false;
  bool accumulates = false;  // the Schur form and its vectors
  double sets_of_vectors = 0;
  double matrices = 0;
};

Cost schur_cost(const HostView& a, const SchurWork& work);

// W, or the WR and WI of a real routine.
struct Eigenvalues {
  explicit Eigenvalues(Reader& reader) : first(reader), imaginary(reader) {}
  static constexpr std::size_t real_arguments = 2;
  static constexpr std::size_t complex_arguments = 1;

  void store(std::span<const Scalar> values) const;

  Array first;
  IfReal<Array> imaginary;
};

// Whether row k of a Schur form is the first of a block of two.
inline bool begins_pair(const HostView& t, Index k) {
  return !is_complex(t.precision) && k + 1 < t.rows && load_scalar(t.precision, address_of(t, k + 1, k)) != 0.0;
}

inline const void* data_of(Array array) { return address_of(array.vector(1)); }

// Which condition numbers are wanted: none, the eigenvalues', the vectors' or both.
using Sense = Flag<0, 'N', 'E', 'V', 'B'>;

// The arguments of trsen that are only for those.
struct Conditions {
  char sense = 'N';
  const void* of_cluster = nullptr;
  const void* of_subspace = nullptr;
  const void* iwork = nullptr;
  Index liwork = 1;
};

struct Sorting {
  HostView t;
  HostView z;
  Integers select;
  const Eigenvalues& values;
  Integers count;
  Conditions conditions;
};

// trsen for an admitted call, with its `info`. The CPU library finds the condition numbers, and sorts if the device
// does not. `spare` has room for n flags, and may be `select`.
Index sort_schur_form(Call& call, const Sorting& sorting, Integers spare);

}  // namespace hoist::dispatch
