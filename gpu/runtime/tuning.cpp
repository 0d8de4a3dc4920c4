#include "gpu/runtime/tuning.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "gpu/runtime/moduli.hpp"

namespace hoist::gpu {
namespace {

// The default if the device could do no more than `limit` asks.
Tuning default_within(DeviceInfo device, Precision precision, const Tuning& limit) {
  device.largest_group = limit.group_size;
  Tuning tuning = default_tuning(device, precision, {limit.ptx});
  if (limit.gemm == GemmForm::portable) tuning.gemm = GemmForm::portable;
  tuning.local_bytes = limit.local_bytes;
  return tuning;
}

// NVIDIA's devices report 48 KiB and have more. The H100's driver gives it all, and the self-test shows which others
// do.
Index actual_local_memory(const DeviceInfo& device, int ptx) {
  const int capability = 10 * device.nvidia_generation + device.nvidia_revision;
  const Index kibibytes = capability == 80 || capability == 87 ? 163 : capability >= 90 && capability < 120 ? 227 : 99;
  return (ptx == KernelChoice::ampere ? std::min<Index>(kibibytes, 163) : kibibytes) << 10;
}

bool is_for_emulation(std::string_view program) { return program == "emulation" || program == "gemm_int8"; }

bool is_one_of(Index value, std::initializer_list<Index> allowed) { return std::ranges::contains(allowed, value); }

std::string gemm_options(std::string_view program, Precision precision, const Tuning& tuning) {
  if (is_for_emulation(program)) return moduli_options(precision);
  const auto* traits = std::ranges::find(gemm_forms, program, &GemmFormTraits::program);
  if (traits == gemm_forms.end()) return "";
  const auto form = GemmForm(traits - gemm_forms.begin());
  const GemmGeometry geometry(tuning, precision, form);
  return fmt::format(" -DSLAB_K={} -DLEFT_BYTES={} -DRIGHT_BYTES={} -DIS_FALLBACK={:d}", traits->slab_depth,
                     geometry.left_slab_bytes, geometry.right_slab_bytes,
                     is_double(precision) || fastest_form(tuning.ptx, precision, form).has_value());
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

ChaseGeometry::ChaseGeometry(const Tuning& tuning, Precision precision)
    : window(tuning.group_size == 256  ? 64
             : tuning.group_size == 64 ? 32
                                       : 16) {
  while (window > 16 && 2 * window * (window + 2) * size_of(precision) > tuning.local_bytes) window /= 2;
  bulges = window / 8;
  advance = window - 3 * bulges - 1;
}

std::string KernelChoice::name() const {
  return (newest_ptx == 0 ? "portable" : newest_ptx == ampere ? "ampere" : "auto") + std::string(int8 ? ",int8" : "");
}

std::string name_of(const Tuning& tuning, KernelChoice choice) {
  const bool is_ampere = tuning.gemm != GemmForm::portable && tuning.ptx == KernelChoice::ampere;
  return fmt::format("{}{}", is_ampere ? "ampere" : traits_of(tuning.gemm).name, choice.int8 ? ",int8" : "");
}

Tuning default_tuning(const DeviceInfo& device, Precision precision, KernelChoice choice) {
  Tuning tuning;
  tuning.ptx =
      device.nvidia_generation >= KernelChoice::ampere ? std::min(device.nvidia_generation, choice.newest_ptx) : 0;
  tuning.groups_can_wait = tuning.ptx > 0;  // OpenCL C has no ordered loads and stores to wait with
  tuning.gemm = fastest_form(tuning.ptx, precision, std::nullopt).value();
  tuning.local_bytes = tuning.ptx > 0 ? actual_local_memory(device, tuning.ptx) : device.local_memory;
  tuning.emulates = choice.int8 && is_double(precision);
  const bool roomy = !device.is_cpu && device.largest_group >= 256 && device.local_memory >= 32 << 10;
  tuning.group_size = roomy ? 256 : device.largest_group >= 64 && device.local_memory >= 16 << 10 ? 64 : 16;
  tuning.gemm_depth = is_double(precision) ? 8 : 16;
  tuning.vector_columns = roomy ? 32 / components(precision) : 8;
  // Two stages trade memory traffic for arithmetic in double precision. The chips with most local memory are those with
  // fast tensor cores for that, and a CPU's caches hold little.
  const bool has_fast_doubles = tuning.ptx > 0 && tuning.local_bytes >= 163 << 10 && device.moves_16_bytes_whole();
  constexpr std::array<Index, all_precisions.size()> crossovers{6000, 5000, 0, 6500};  // of s, d, c and z on an H100
  tuning.two_stage_size = has_fast_doubles ? crossovers.at(std::to_underlying(precision)) : device.is_cpu ? 100 : 0;
  return tuning;
}

std::vector<Tuning> rival_tunings(const DeviceInfo& device, Precision precision, KernelChoice choice) {
  std::vector<Tuning> rivals{default_tuning(device, precision, choice)};
  Tuning plain = rivals.front();
  if (plain.ptx > KernelChoice::ampere)
    rivals.push_back(default_tuning(device, precision, {KernelChoice::ampere, choice.int8}));
  if (plain.ptx > 0) {
    plain = rivals.back();
    plain.local_bytes = device.local_memory;
    plain.two_stage_size = 0;
    rivals.push_back(plain);
    plain.gemm = GemmForm::portable;
    rivals.push_back(plain);
  }
  // Other vendors' compilers spill so many sums, or run too few groups at once.
  if (device.is_gpu && device.nvidia_generation == 0) {
    plain.gemm_item = 4;
    for (plain.gemm_depth = 8; plain.gemm_depth <= 16; plain.gemm_depth *= 2) {
      if (misfit(device, precision, plain).empty()) rivals.push_back(plain);
    }
  }
  return rivals;
}

std::optional<Tuning> plainer_tuning(const DeviceInfo& device, Precision precision, const Tuning& failed) {
  const Tuning portable = default_tuning(device, precision, {0});
  if (failed.ptx > 0 || failed.emulates || failed.group_size > portable.group_size) return portable;
  if (failed.group_size == 16) return std::nullopt;
  return default_within(device, precision, {.local_bytes = failed.local_bytes, .group_size = failed.group_size / 4});
}

Tunings tunings_around(const DeviceInfo& device, Precision precision, const Tuning& tuning) {
  Tunings tunings;
  for (const Precision p : all_precisions) {
    tunings.at(std::to_underlying(p)) = p == precision ? tuning : default_within(device, p, tuning);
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
  if (tuning.ptx > default_tuning(device, precision, {}).ptx) return "the device does not take this PTX";
  if (tuning.groups_can_wait && tuning.ptx == 0) return "work-groups need PTX to wait for each other";
  if (tuning.gemm != GemmForm::portable) {
    const bool fits =
        traits_of(tuning.gemm).runs_with(tuning.ptx, precision) && tuning.group_size == 256 && tuning.gemm_item == 8;
    return fits ? "" : "the tensor-core GEMM needs such cores, PTX, group_size 256 and gemm_item 8";
  }
  const Index staged_bytes = 4 * tuning.gemm_depth * tuning.gemm_tile() * size_of(real_of(precision));
  return staged_bytes > device.local_memory ? "the device has too little local memory" : "";
}

bool may_need(const DeviceInfo& device, std::string_view program, Precision precision, const Tuning& tuning) {
  if (is_for_emulation(program)) return tuning.emulates || may_gain_by_emulation(device, precision);
  if (program.starts_with("band_")) return tuning.two_stage_size > 0;
  if (program == "divide") return !is_complex(precision);  // the bands of complex problems are real too
  const auto* traits = std::ranges::find(gemm_forms, program, &GemmFormTraits::program);
  return traits == gemm_forms.end() || traits == &traits_of(tuning.gemm) ||
         (traits->fallback == tuning.gemm && traits->runs_with(tuning.ptx, precision));
}

std::string build_options(const DeviceInfo& device, std::string_view program, Precision precision,
                          const Tuning& tuning) {
  const ChaseGeometry chase(tuning, precision);
  return fmt::format(
      "-cl-std=CL1.2 -w{} -DIS_DOUBLE={:d} -DIS_COMPLEX={:d} -DPTX={} -DGROUPS_CAN_WAIT={:d} -DWHOLE_MESSAGES={:d} "
      "-DLOCAL_BYTES={} -DFLUSHES={:d} -DGROUP={} -DITEM={} "
      "-DTILE={} -DDEPTH={} -DVECTOR_COLUMNS={} -DSUBSTITUTION_ROWS={} -DSUBSTITUTION_COLUMNS={} "
      "-DLU_WIDTH={} -DQR_WIDTH={} -DCHOLESKY_WIDTH={} -DQR_ROWS={} -DSWAP_COLUMNS={} -DEXPONENT_COLUMNS={} "
      "-DELIMINATION_SLICES={} -DSYLVESTER_TILE={} -DWINDOW={} -DBULGES={} -DADVANCE={} -DBAND_REALS={} "
      "-DPASS_BANDS={} -DTWIN={}{}",
      device.rounds_float_division ? " -cl-fp32-correctly-rounded-divide-sqrt" : "", is_double(precision),
      is_complex(precision), tuning.ptx, tuning.groups_can_wait,
      tuning.groups_can_wait && device.moves_16_bytes_whole(), tuning.local_bytes, !device.supports(precision),
      tuning.group_size, tuning.gemm_item, tuning.gemm_tile(), tuning.gemm_depth, tuning.vector_columns,
      substitution_rows(tuning), substitution_columns(tuning), lu_width(tuning, precision), qr_width(tuning),
      cholesky_width(tuning), qr_rows(tuning, precision), swap_columns, exponent_columns, elimination_slices,
      sylvester_tile, chase.window, chase.bulges, chase.advance, band_width(tuning, Precision::d), pass_bands,
      device.twin, gemm_options(program, precision, tuning));
}

}  // namespace hoist::gpu
