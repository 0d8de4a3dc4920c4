#include "gpu/runtime/tuning.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace hoist::gpu {
namespace {

// The device as it would be if it could do no more than `tuning` asks.
DeviceInfo limited_to(DeviceInfo device, const Tuning& tuning) {
  device.largest_group = tuning.group_size;
  if (tuning.gemm == GemmForm::portable) device.nvidia_generation = tuning.inline_ptx ? 8 : 0;
  return device;
}

bool is_one_of(Index value, std::initializer_list<Index> allowed) { return std::ranges::contains(allowed, value); }

std::string gemm_options(const DeviceInfo& device, std::string_view program, Precision precision,
                         const Tuning& tuning) {
  const auto* traits = std::ranges::find(gemm_forms, program, &GemmFormTraits::program);
  if (traits == gemm_forms.end()) return "";
  const auto form = GemmForm(traits - gemm_forms.begin());
  const GemmGeometry geometry(tuning, precision, form);
  return fmt::format(" -DSLAB_K={} -DLEFT_BYTES={} -DRIGHT_BYTES={} -DIS_FALLBACK={:d}", traits->slab_depth,
                     geometry.left_slab_bytes, geometry.right_slab_bytes,
                     fastest_form(device, precision, form).has_value());
}

}  // namespace

GemmGeometry::GemmGeometry(const Tuning& tuning, Precision precision, GemmForm form) {
  const GemmFormTraits& traits = traits_of(form);
  const auto slab_bytes = [&](Index each) {
    return tuning.gemm_tile() * traits.slab_depth * (each > 0 ? each : size_of(real_of(precision)));
  };
  tile_cols = tuning.gemm_tile();
  tile_rows = tile_cols / components(precision);
  slab_depth = traits.slab_depth / components(precision);
  left_slab_bytes = slab_bytes(traits.left_bytes);
  right_slab_bytes = slab_bytes(traits.right_bytes);
}

ChaseGeometry::ChaseGeometry(const DeviceInfo& device, const Tuning& tuning, Precision precision)
    : window(tuning.group_size == 256  ? 64
             : tuning.group_size == 64 ? 32
                                       : 16) {
  // A device that runs the tensor-core GEMM has more local memory than it reports.
  const Index room = tuning.gemm != GemmForm::portable ? 160 << 10 : device.local_memory;
  while (window > 16 && 2 * window * (window + 2) * size_of(precision) > room) window /= 2;
  bulges = window / 8;
  advance = window - 3 * bulges - 1;
}

Tuning default_tuning(const DeviceInfo& device, Precision precision, bool portable) {
  Tuning tuning;
  tuning.inline_ptx = !portable && device.nvidia_generation >= 8;
  tuning.groups_can_wait = tuning.inline_ptx;  // OpenCL C has no ordered loads and stores to wait with
  if (!portable) tuning.gemm = fastest_form(device, precision, std::nullopt).value();
  const bool roomy = !device.is_cpu && device.largest_group >= 256 && device.local_memory >= 32 << 10;
  tuning.group_size = roomy ? 256 : device.largest_group >= 64 && device.local_memory >= 16 << 10 ? 64 : 16;
  tuning.gemm_depth = is_double(precision) ? 8 : 16;
  tuning.vector_columns = roomy ? 32 / components(precision) : 8;
  return tuning;
}

std::vector<Tuning> rival_tunings(const DeviceInfo& device, Precision precision, bool portable) {
  std::vector<Tuning> rivals{default_tuning(device, precision, portable)};
  if (rivals.front().gemm != GemmForm::portable)
    rivals.push_back(default_tuning(limited_to(device, {.inline_ptx = true}), precision, false));
  return rivals;
}

std::optional<Tuning> plainer_tuning(const DeviceInfo& device, Precision precision, const Tuning& failed) {
  const Tuning portable = default_tuning(device, precision, true);
  if (failed.inline_ptx || failed.group_size > portable.group_size) return portable;
  if (failed.group_size == 16) return std::nullopt;
  return default_tuning(limited_to(device, {.group_size = failed.group_size / 4}), precision, true);
}

Tunings tunings_around(const DeviceInfo& device, Precision precision, const Tuning& tuning) {
  Tunings tunings;
  for (const Precision p : all_precisions) {
    tunings.at(std::to_underlying(p)) = p == precision ? tuning : default_tuning(limited_to(device, tuning), p, false);
  }
  return tunings;
}

std::string misfit(const DeviceInfo& device, Precision precision, const Tuning& tuning) {
  if (!is_one_of(tuning.group_size, {16, 64, 256})) return "group_size must be 16, 64 or 256";
  if (!is_one_of(tuning.gemm_item, {4, 8})) return "gemm_item must be 4 or 8";
  if (!is_one_of(tuning.gemm_depth, {4, 8, 16})) return "gemm_depth must be 4, 8 or 16";
  if (!is_one_of(tuning.vector_columns, {8, 16, 32}) || tuning.vector_columns > tuning.group_size) {
    return "vector_columns must be 8, 16 or 32, and at most group_size";
  }
  if (!(tuning.flops_per_byte > 0)) return "flops_per_byte must be above 0";
  if (tuning.group_size > device.largest_group) return "the device's work-groups are too small";
  const Tuning most = default_tuning(device, precision, false);
  if (tuning.inline_ptx && !most.inline_ptx) return "the device does not take PTX";
  if (tuning.groups_can_wait && !tuning.inline_ptx) return "work-groups need PTX to wait for each other";
  if (tuning.gemm != GemmForm::portable) {
    const bool fits = traits_of(tuning.gemm).runs_on(device, precision) && tuning.inline_ptx &&
                      tuning.group_size == 256 && tuning.gemm_item == 8;
    return fits ? "" : "the tensor-core GEMM needs such cores, inline_ptx, group_size 256 and gemm_item 8";
  }
  const Index staged_bytes = 4 * tuning.gemm_depth * tuning.gemm_tile() * size_of(real_of(precision));
  return staged_bytes > device.local_memory ? "the device has too little local memory" : "";
}

std::string build_options(const DeviceInfo& device, std::string_view program, Precision precision,
                          const Tuning& tuning) {
  const ChaseGeometry chase(device, tuning, precision);
  return fmt::format(
      "-cl-std=CL1.2 -w{} -DIS_DOUBLE={:d} -DIS_COMPLEX={:d} -DINLINE_PTX={:d} -DGROUPS_CAN_WAIT={:d} -DGROUP={} "
      "-DITEM={} "
      "-DTILE={} -DDEPTH={} -DVECTOR_COLUMNS={} -DSUBSTITUTION_ROWS={} -DSUBSTITUTION_COLUMNS={} "
      "-DLU_WIDTH={} -DQR_WIDTH={} -DCHOLESKY_WIDTH={} -DQR_ROWS={} -DSWAP_COLUMNS={} -DEXPONENT_COLUMNS={} "
      "-DELIMINATION_SLICES={} -DSYLVESTER_TILE={} -DWINDOW={} -DBULGES={} -DADVANCE={}{}",
      device.rounds_float_division ? " -cl-fp32-correctly-rounded-divide-sqrt" : "", is_double(precision),
      is_complex(precision), tuning.inline_ptx, tuning.groups_can_wait, tuning.group_size, tuning.gemm_item,
      tuning.gemm_tile(), tuning.gemm_depth, tuning.vector_columns, substitution_rows(tuning),
      substitution_columns(tuning), lu_width(tuning, precision), qr_width(tuning), cholesky_width(tuning),
      qr_rows(tuning, precision), swap_columns, exponent_columns, elimination_slices, sylvester_tile, chase.window,
      chase.bulges, chase.advance, gemm_options(device, program, precision, tuning));
}

}  // namespace hoist::gpu
