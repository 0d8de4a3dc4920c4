#include "gpu/runtime/tuning.hpp"

#include <fmt/core.h>

namespace hoist::gpu {

Tuning default_tuning(const DeviceInfo& device, Precision precision, bool portable) {
  Tuning tuning;
  tuning.inline_ptx = !portable && device.nvidia_generation >= 8;
  tuning.tensor = tuning.inline_ptx && device.nvidia_generation == 9;
  const bool roomy = !device.is_cpu && device.largest_group >= 256 && device.local_memory >= 32 << 10;
  tuning.group_size = roomy ? 256 : device.largest_group >= 64 && device.local_memory >= 16 << 10 ? 64 : 16;
  tuning.gemm_depth = is_double(precision) ? 8 : 16;
  tuning.vector_columns = roomy ? 32 / components(precision) : 8;
  return tuning;
}

std::string build_options(const DeviceInfo& device, Precision precision, const Tuning& tuning) {
  return fmt::format(
      "-cl-std=CL1.2 -w{} -DIS_DOUBLE={:d} -DIS_COMPLEX={:d} -DTENSOR={:d} -DINLINE_PTX={:d} -DGROUP={} -DITEM={} "
      "-DTILE={} -DDEPTH={} -DPACK_DEPTH={} -DVECTOR_COLUMNS={} -DSUBSTITUTION_ROWS={} -DSUBSTITUTION_COLUMNS={} "
      "-DLU_WIDTH={} -DQR_WIDTH={} -DCHOLESKY_WIDTH={} -DQR_ROWS={} -DSWAP_COLUMNS={}",
      device.rounds_float_division ? " -cl-fp32-correctly-rounded-divide-sqrt" : "", is_double(precision),
      is_complex(precision), tuning.tensor, tuning.inline_ptx, tuning.group_size, tuning.gemm_item, tuning.gemm_tile(),
      tuning.gemm_depth, pack_depth, tuning.vector_columns, substitution_rows(tuning),
      substitution_columns(tuning, precision), lu_width(tuning, precision), qr_width(tuning), cholesky_width(tuning),
      qr_rows(tuning, precision), swap_columns);
}

}  // namespace hoist::gpu
