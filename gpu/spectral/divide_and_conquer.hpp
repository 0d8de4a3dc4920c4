// The eigenvalues of a real tridiagonal matrix, or the singular values of a bidiagonal one, and their vectors.
#pragma once

#include <vector>

#include "gpu/spectral/reduction.hpp"

namespace hoist::gpu {

class Spectrum {
 public:
  enum class Side : std::uint8_t { right, left };  // eigenvectors are right vectors

  // These only enqueue the work.
  static Spectrum of_tridiagonal(Session& session, const Band& band, bool vectors);
  static Spectrum of_bidiagonal(Session& session, const Band& band, bool left_vectors, bool right_vectors);

  // Waits for the values. Eigenvalues ascend, and singular values descend.
  std::vector<double> read_values();

  // After read_values: fills `to` with the identity, and its top left corner with the vectors of these values.
  void write_vectors(Side side, Range which, const DeviceView& to, bool divided_by_values = false) const;

 private:
  Spectrum(Session& session, const Band& band, bool squared, std::array<bool, 2> wanted);

  Session& session_;
  bool squared_;
  DeviceView table_;
  std::array<DeviceView, 2> vectors_;  // by Side
  std::vector<std::int32_t> order_;
};

}  // namespace hoist::gpu
