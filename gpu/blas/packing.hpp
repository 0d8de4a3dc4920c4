// Operands in the packed forms that kernels/gemm_tiles.cl multiplies.
#pragma once

#include "gpu/runtime/stream.hpp"

namespace hoist::gpu {

// The form that takes any number, and the fastest one for A times a matrix with so many columns.
inline GemmForm general_form(const Stream& stream, Precision precision) { return stream.tuning(precision).gemm; }
GemmForm best_form(const Stream& stream, const DeviceView& a, Index columns);

// How a form cuts operands, which are seen as (rows, k).
struct Geometry : GemmGeometry {
  Geometry(const Stream& stream, Precision precision, GemmForm form)
      : GemmGeometry(stream.tuning(precision), precision, form) {}

  Index depth_slabs(const DeviceView& operand) const { return ceil_div(operand.cols, slab_depth); }
  Index left_slabs(const DeviceView& a) const { return ceil_div(a.rows, tile_rows) * depth_slabs(a); }
  Index right_slabs(const DeviceView& b) const { return ceil_div(b.rows, tile_cols) * depth_slabs(b); }
  Index tiles(Index rows, Index cols) const { return ceil_div(rows, tile_rows) * ceil_div(cols, tile_cols); }
};

// Memory for packed operands begins with a header. Its first word is the range flag, which packing sets if a number
// does not suit the form.
inline constexpr Index header_bytes = 1024;
inline DeviceView range_flag_in(cl::Buffer* memory, Precision p) {
  return DeviceView::column_major(memory, p, 1, 1, 1);
}

// When a kernel does its work. The values are repeated in kernels/gemm_tiles.cl.
struct Condition {
  enum When : std::uint8_t { always, if_in_range, if_out_of_range };
  When when = always;
  cl::Buffer* range_flag = nullptr;
  // After an emulation, the words behind that flag which have a verdict for each tile of C.
  Index first_verdict = 0;
  Index verdict_stride = 0;

  Condition from_tile(Index row, Index col) const {
    return {when, range_flag, first_verdict + row + col * verdict_stride, verdict_stride};
  }
};

// An operand and, if it has memory, the place of its packed form.
struct Packed {
  DeviceView source;
  GemmForm form;
  cl::Buffer* memory = nullptr;
  Index first_byte = header_bytes;
  Index slabs_per_tile = 0;
  cl::Buffer* range_flag = memory;

  const GemmFormTraits& traits() const { return traits_of(form); }
};

// Packs `a` as a left operand if `with_left`, and `b` as a right one unless it has no rows.
void launch_pack(Stream& stream, const Packed& a, bool with_left, const Packed& b, Condition condition);

// A left operand that serves several products is packed once, part by part, into memory of `packed_bytes`.
Index packed_bytes(const Stream& stream, const DeviceView& a, GemmForm form);
Packed packed_in(Stream& stream, cl::Buffer* memory, const DeviceView& a, GemmForm form);
// The ranges begin at multiples of the tile's rows and of the slab's depth.
Packed packed_block(const Stream& stream, const Packed& a, Range rows, Range depth);
void pack(Stream& stream, const Packed& a);
// Goes on with a copy of the range flag in `word`, so that packing more does not change what another stream may be
// reading.
void copy_range_flag(Stream& stream, Packed& a, cl::Buffer* word);

}  // namespace hoist::gpu
