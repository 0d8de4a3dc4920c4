// The eigenvalues and eigenvectors of a Hermitian matrix on the device.
#pragma once

#include "gpu/spectral/divide_and_conquer.hpp"
#include "gpu/spectral/scaling.hpp"

namespace hoist::gpu {

class Eigensolver {
 public:
  // Enqueues the work. That goes on in a copy, so the memory of A is then free for other use.
  Eigensolver(Session& session, const DeviceView& a, bool wants_vectors, Accuracy accuracy);

  // Waits for the values, which ascend.
  std::vector<double> read_values();
  // After read_values.
  void write_vectors(Range which, const DeviceView& to) const;

 private:
  ScaledMatrix scaled_;
  Tridiagonal reduced_;
  Spectrum spectrum_;
};

}  // namespace hoist::gpu
