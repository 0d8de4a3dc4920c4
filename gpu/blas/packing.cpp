#include "gpu/blas/packing.hpp"

#include "gpu/blas/elementwise.hpp"

namespace hoist::gpu {

GemmForm best_form(const Stream& stream, const DeviceView& a, Index columns) {
  // Below these the three extra launches of a form with a fallback cost more than it gains.
  constexpr Index least_depth = 256;
  constexpr double least_entries = 1 << 21;
  constexpr double least_terms = 1e9;
  const Index parts = components(a.precision);
  const double entries = static_cast<double>(a.rows * parts) * columns;
  const bool large =
      a.cols * parts >= least_depth && entries >= least_entries && entries * a.cols * parts >= least_terms;
  const GemmForm general = general_form(stream, a.precision);
  return large ? fastest_form(stream.tuning(a.precision).ptx, a.precision, general).value_or(general) : general;
}

void launch_pack(Stream& stream, const Packed& a, bool with_left, const Packed& b, Condition condition) {
  const Geometry geometry(stream, a.source.precision, a.form);
  const Index left = with_left ? geometry.left_slabs(a.source) : 0;
  const Index right = geometry.right_slabs(b.source);
  const bool watched = stream.watches_factors(a.source.precision) || (left > 0 && b.source.triangular()) ||
                       (right > 0 && a.source.triangular());
  const bool is_fallback = condition.when == Condition::if_out_of_range;
  const Kernel kernel{a.traits().program, is_fallback ? "pack_if_out_of_range" : "pack"};
  stream.launch(kernel, a.source.precision,
                {is_fallback ? std::min(left + right, 2 * stream.device().compute_units) : left + right},
                {a.source, a.memory, a.first_byte, a.slabs_per_tile, left, b.source, b.memory, b.first_byte,
                 b.slabs_per_tile, right, condition.range_flag, ControlWords{watched}});
}

Index packed_bytes(const Stream& stream, const DeviceView& a, GemmForm form) {
  const Geometry geometry(stream, a.precision, form);
  return header_bytes + geometry.left_slabs(a) * geometry.left_slab_bytes;
}

Packed packed_in(Stream& stream, cl::Buffer* memory, const DeviceView& a, GemmForm form) {
  if (traits_of(form).fallback) fill(stream, 0, 0, range_flag_in(memory, a.precision));
  return {a, form, memory, header_bytes, Geometry(stream, a.precision, form).depth_slabs(a)};
}

Packed packed_block(const Stream& stream, const Packed& a, Range rows, Range depth) {
  const Geometry geometry(stream, a.source.precision, a.form);
  const Index first_slab = rows.begin / geometry.tile_rows * a.slabs_per_tile + depth.begin / geometry.slab_depth;
  Packed part = a;
  part.source = a.source.block(rows, depth);
  part.first_byte += first_slab * geometry.left_slab_bytes;
  return part;
}

void pack(Stream& stream, const Packed& a) {
  launch_pack(stream, a, true, {a.source.general().row_block({0, 0}), a.form, a.memory},
              {Condition::always, a.range_flag});
}

void copy_range_flag(Stream& stream, Packed& a, cl::Buffer* word) {
  copy(stream, range_flag_in(a.range_flag, a.source.precision), range_flag_in(word, a.source.precision));
  a.range_flag = word;
}

}  // namespace hoist::gpu
