// Operands in the packed forms that kernels/gemm_tiles.cl multiplies.
#pragma once

#include "gpu/runtime/stream.hpp"

namespace hoist::gpu {

// That of kernels/gemm.cl, or the BF16 pieces of kernels/gemm_split.cl, which do not suit every number.
enum class Form : std::uint8_t { plain, split };

// The faster form for A times a matrix with so many columns.
Form best_form(const Stream& stream, const DeviceView& a, Index columns);

// The sizes of things in one form. Operands are seen as (rows, k).
struct Geometry {
  Geometry(const Stream& stream, Precision precision, Form form);

  Index depth_slabs(const DeviceView& operand) const { return ceil_div(operand.cols, slab_depth); }
  Index left_slabs(const DeviceView& a) const { return ceil_div(a.rows, tile_rows) * depth_slabs(a); }
  Index right_slabs(const DeviceView& b) const { return ceil_div(b.rows, tile_cols) * depth_slabs(b); }
  Index tiles(const DeviceView& c) const { return ceil_div(c.rows, tile_rows) * ceil_div(c.cols, tile_cols); }

  Index tile_cols;
  Index tile_rows;
  Index slab_depth;
  Index left_slab_bytes;
  Index right_slab_bytes;
};

// Memory for packed operands begins with a header. Its first word is the veto, which packing sets if a number does
// not suit the form.
inline constexpr Index header_bytes = 1024;
inline DeviceView veto_in(cl::Buffer* memory, Precision p) { return DeviceView::column_major(memory, p, 1, 1, 1); }

// When a kernel does its work. The values are repeated in kernels/gemm_tiles.cl.
struct Condition {
  enum When : std::uint8_t { always, unless_vetoed, if_vetoed };
  When when = always;
  cl::Buffer* veto = nullptr;
};

// An operand and, if it has memory, the place of its packed form.
struct Packed {
  DeviceView source;
  Form form = Form::plain;
  cl::Buffer* memory = nullptr;
  Index first_byte = header_bytes;
  Index slabs_per_tile = 0;
  cl::Buffer* veto = memory;
};

// Packs `a` as a left operand if `with_left`, and `b` as a right one unless it has no rows.
void launch_pack(Stream& stream, const Packed& a, bool with_left, const Packed& b, Condition condition);

// A left operand that serves several products is packed once, part by part, into memory of `packed_bytes`.
Index packed_bytes(const Stream& stream, const DeviceView& a, Form form);
Packed packed_in(Stream& stream, cl::Buffer* memory, const DeviceView& a, Form form);
// These ranges begin at multiples of the slab's depth and of the tile's rows.
Packed depth_range(const Stream& stream, const Packed& a, Range range);
Packed row_range(const Stream& stream, const Packed& a, Range range);
void pack(Stream& stream, const Packed& a);
// Goes on with a copy of the veto in `word`, so that packing more does not change what another stream may be reading.
void move_veto(Stream& stream, Packed& a, cl::Buffer* word);

}  // namespace hoist::gpu
