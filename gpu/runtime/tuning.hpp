// The parameters that kernels are compiled with, for one device and precision.
#pragma once

#include <string>
#include <vector>

#include "gpu/runtime/gemm_forms.hpp"

namespace hoist::gpu {

// What emulating a product takes, in the time that the native GEMM needs for one multiplication and its addition.
struct EmulationCosts {
  double term = 0;
  double operand_entry = 0;
  double result_entry = 0;
  double product = 0;

  bool operator==(const EmulationCosts&) const = default;
};

// dispatch/json.cpp lists the fields that are stored, and misfit() checks them.
struct Tuning {
  GemmForm gemm = GemmForm::portable;  // one that takes any number; all but this need group_size 256 and gemm_item 8
  int ptx = 0;                         // the compute capability whose PTX the kernels may use, or 0 for none
  // A work-group on each compute unit runs at the same time, so they may wait for each other.
  bool groups_can_wait = false;
  Index local_bytes = 0;         // that a work-group may take
  Index group_size = 256;        // work-items in every work-group: 16, 64 or 256
  Index gemm_item = 8;           // a work-item holds this many rows and columns of C: 4 or 8
  Index gemm_depth = 8;          // the portable GEMM stages this much of k at a time: 4, 8 or 16
  Index vector_columns = 32;     // a work-group of gemv or symv reads this many columns: 8, 16 or 32
  double flops_per_byte = 1200;  // what GEMM computes while one byte crosses the bus
  bool emulates = false;         // double precision may be done in bytes (gpu/blas/emulation.hpp)
  EmulationCosts emulation_costs;
  Index two_stage_size = 0;  // from which a Hermitian matrix is reduced by way of a band, or 0 for never

  // A work-group computes a square of C with this side, in real numbers.
  Index gemm_tile() const { return gemm_item * group_side(); }
  Index group_side() const { return group_size == 256 ? 16 : group_size == 64 ? 8 : 4; }
  bool operator==(const Tuning&) const = default;
};

using Tunings = std::array<Tuning, all_precisions.size()>;

// The sizes of things in one form of GEMM. A complex entry counts as 2 by 2 real ones on the left and 2 by 1 on the
// right.
struct GemmGeometry {
  GemmGeometry(const Tuning& tuning, Precision precision, GemmForm form);

  Index tile_cols;
  Index tile_rows;
  Index slab_depth;
  Index left_slab_bytes;
  Index right_slab_bytes;
};

// Rows that the substitution kernel solves at once, and the right-hand sides that one work-group takes.
inline Index substitution_rows(const Tuning& tuning) { return std::max<Index>(tuning.group_size / 2, 16); }
inline Index substitution_columns(const Tuning& tuning) { return tuning.group_size / 16; }

// Work-items that share the sum of one row when a solve has few right-hand sides.
inline constexpr Index elimination_slices = 8;

// Columns that the panel kernels of LU and QR, and the Cholesky kernel, factor at once.
inline Index lu_width(const Tuning& tuning, Precision precision) {
  return std::min<Index>(tuning.group_size / 4, precision == Precision::z ? 32 : 64);
}
inline Index qr_width(const Tuning& tuning) { return std::min<Index>(tuning.group_size / 4, 32); }
inline Index cholesky_width(const Tuning& tuning) { return tuning.group_size / 4; }
// Rows of a QR panel that one work-group holds.
inline Index qr_rows(const Tuning& tuning, Precision precision) {
  return tuning.group_size / qr_width(tuning) * (precision == Precision::z ? 16 : 32);
}
// The most work-groups that a panel kernel has.
inline Index mailbox_groups(const DeviceInfo& device) { return std::min<Index>(2 * device.compute_units, 256); }
// Columns in which one work-group looks for the largest exponents.
inline constexpr Index exponent_columns = 16;
// Columns whose rows one work-group interchanges.
inline constexpr Index swap_columns = 8;

// The band between the two stages of a reduction, in entries beside the diagonal.
inline Index band_width(const Tuning& tuning, Precision precision) {
  return std::max<Index>(tuning.group_size / 4, 8) / components(precision);
}

// The sweeps whose reflectors reach the vectors in one pass, in widths of that band.
inline constexpr Index pass_bands = 2;

// Rows and columns of a tile of Sylvester's equation.
inline constexpr Index sylvester_tile = 16;

// The sizes in kernels/bulges.cl. A work-group keeps two windows in local memory.
struct ChaseGeometry {
  ChaseGeometry(const Tuning& tuning, Precision precision);

  Index window;
  Index bulges;   // in a chain
  Index advance;  // rows in a round
};

// HOIST_KERNELS
struct KernelChoice {
  static constexpr int any = 99;
  static constexpr int ampere = 8;

  int newest_ptx = any;
  bool int8 = false;  // emulate whatever can be certified, faster or not

  std::string name() const;
};

// As the log gives it.
std::string name_of(const Tuning& tuning, KernelChoice choice);

Tuning default_tuning(const DeviceInfo& device, Precision precision, KernelChoice choice);

// The tunings that are timed against each other at first use, the default first.
std::vector<Tuning> rival_tunings(const DeviceInfo& device, Precision precision, KernelChoice choice);

// What to try when kernels with this tuning fail: plain OpenCL C, and after that smaller work-groups.
std::optional<Tuning> plainer_tuning(const DeviceInfo& device, Precision precision, const Tuning& failed);

// `tuning` for its precision, and for the others, which some algorithms mix in, defaults that ask no more of the
// device.
Tunings tunings_around(const DeviceInfo& device, Precision precision, const Tuning& tuning);

// Why the kernels cannot be built or run with these values, or nothing if they can.
std::string misfit(const DeviceInfo& device, Precision precision, const Tuning& tuning);

inline bool may_gain_by_emulation(const DeviceInfo& device, Precision precision) {
  return device.is_gpu && is_double(precision);
}

// Whether jobs with this tuning, or the test of emulation, can need kernels/<program>.cl.
bool may_need(const DeviceInfo& device, std::string_view program, Precision precision, const Tuning& tuning);

// The compiler's options for kernels/<program>.cl, which hand all of the above to the kernels as macros.
std::string build_options(const DeviceInfo& device, std::string_view program, Precision precision,
                          const Tuning& tuning);

}  // namespace hoist::gpu
