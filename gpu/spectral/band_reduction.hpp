// The first stage of a reduction: to a band as wide as band_width(), by QR of a panel at a time and GEMM.
#pragma once

#include <optional>

#include "gpu/lapack/qr.hpp"

namespace hoist::gpu {

struct BandReduction {
  // A is column-major and not wide. If it is the lower triangle of a Hermitian matrix, A = Q B Q'. Otherwise
  // A = Q (B; 0) P', and B is upper triangular. B and the reflectors replace it.
  BandReduction(Session& session, const DeviceView& a);

  Qr left;                  // whose matrix begins at the first row that Q changes
  std::optional<Qr> right;  // the same for P
};

}  // namespace hoist::gpu
