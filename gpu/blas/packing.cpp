#include "gpu/blas/packing.hpp"

#include "gpu/blas/elementwise.hpp"

namespace hoist::gpu {

Form best_form(const Stream& stream, const DeviceView& a, Index columns) {
  // Below these the split form's three extra launches cost more than it gains.
  constexpr Index least_depth = 256;
  constexpr double least_entries = 1 << 21;
  constexpr double least_terms = 1e9;
  const Index parts = components(a.precision);
  const double entries = static_cast<double>(a.rows * parts) * columns;
  const bool large =
      a.cols * parts >= least_depth && entries >= least_entries && entries * a.cols * parts >= least_terms;
  return large && stream.tuning(a.precision).tensor && !is_double(a.precision) ? Form::split : Form::plain;
}

Geometry::Geometry(const Stream& stream, Precision precision, Form form) {
  const Tuning& tuning = stream.tuning(precision);
  const Index real_depth = form == Form::split ? 2 * pack_depth : pack_depth;
  const Index plain_bytes = tuning.tensor ? 8 : size_of(real_of(precision));
  tile_cols = tuning.gemm_tile();
  tile_rows = tile_cols / components(precision);
  slab_depth = real_depth / components(precision);
  left_slab_bytes = tile_cols * real_depth * (form == Form::split ? 4 : plain_bytes);
  right_slab_bytes = tile_cols * real_depth * (form == Form::split ? 6 : plain_bytes);
}

void launch_pack(Stream& stream, const Packed& a, bool with_left, const Packed& b, Condition condition) {
  const Geometry geometry(stream, a.source.precision, a.form);
  const Index left = with_left ? geometry.left_slabs(a.source) : 0;
  const Index right = geometry.right_slabs(b.source);
  const bool watched = (left > 0 && b.source.triangular()) || (right > 0 && a.source.triangular());
  const bool after_veto = condition.when == Condition::if_vetoed;
  const Kernel kernel = a.form == Form::split ? Kernel{"gemm_split", "pack_split"}
                                              : Kernel{"gemm", after_veto ? "pack_if_vetoed" : "pack"};
  stream.launch(kernel, a.source.precision,
                {after_veto ? std::min(left + right, 2 * stream.device().compute_units) : left + right},
                {a.source, a.memory, a.first_byte, a.slabs_per_tile, left, b.source, b.memory, b.first_byte,
                 b.slabs_per_tile, right, condition.veto, ControlWords{watched}});
}

Index packed_bytes(const Stream& stream, const DeviceView& a, Form form) {
  const Geometry geometry(stream, a.precision, form);
  return header_bytes + geometry.left_slabs(a) * geometry.left_slab_bytes;
}

Packed packed_in(Stream& stream, cl::Buffer* memory, const DeviceView& a, Form form) {
  if (form == Form::split) fill(stream, 0, 0, veto_in(memory, a.precision));
  return {a, form, memory, header_bytes, Geometry(stream, a.precision, form).depth_slabs(a)};
}

Packed depth_range(const Stream& stream, const Packed& a, Range range) {
  const Geometry geometry(stream, a.source.precision, a.form);
  Packed part = a;
  part.source = a.source.col_block(range);
  part.first_byte += range.begin / geometry.slab_depth * geometry.left_slab_bytes;
  return part;
}

Packed row_range(const Stream& stream, const Packed& a, Range range) {
  const Geometry geometry(stream, a.source.precision, a.form);
  Packed part = a;
  part.source = a.source.row_block(range);
  part.first_byte += range.begin / geometry.tile_rows * a.slabs_per_tile * geometry.left_slab_bytes;
  return part;
}

void pack(Stream& stream, const Packed& a) {
  launch_pack(stream, a, true, {a.source.general().row_block({0, 0}), a.form, a.memory}, {Condition::always, a.veto});
}

void move_veto(Stream& stream, Packed& a, cl::Buffer* word) {
  if (a.form == Form::split) copy(stream, veto_in(a.veto, a.source.precision), veto_in(word, a.source.precision));
  a.veto = word;
}

}  // namespace hoist::gpu
