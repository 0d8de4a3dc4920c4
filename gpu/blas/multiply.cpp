#include "gpu/blas/multiply.hpp"

#include "gpu/blas/elementwise.hpp"

namespace hoist::gpu {
namespace {

// Splitting k costs a launch and a pass over the partial sums, which take as long as this many slabs.
constexpr Index slabs_per_combination = 6;
constexpr Index shortest_share = 2;

Index slabs_of(const DeviceView& operand) { return ceil_div(operand.cols * components(operand.precision), pack_depth); }

// The sizes of things in kernels/gemm.cl.
struct Geometry {
  Geometry(const Stream& stream, Precision precision)
      : tile_cols(stream.tuning(precision).gemm_tile()),
        tile_rows(tile_cols / components(precision)),
        slab_bytes(tile_cols * pack_depth * (stream.tuning(precision).tensor ? 8 : size_of(real_of(precision)))) {}

  Index left_slabs(const DeviceView& a) const { return ceil_div(a.rows, tile_rows) * slabs_of(a); }
  Index right_slabs(const DeviceView& b) const { return ceil_div(b.cols, tile_cols) * slabs_of(b.transposed()); }
  Index tiles(const DeviceView& c) const { return ceil_div(c.rows, tile_rows) * ceil_div(c.cols, tile_cols); }

  Index tile_cols;
  Index tile_rows;
  Index slab_bytes;
};

void launch_pack(Stream& stream, const Packed& a, Index left_slabs, const Packed& b, Index right_slabs) {
  const bool watched = (left_slabs > 0 && b.source.triangular()) || (right_slabs > 0 && a.source.triangular());
  stream.launch({"gemm", "pack"}, a.source.precision, {left_slabs + right_slabs},
                {a.source, a.memory, a.first_slab, a.slabs_per_tile, b.source, b.memory, b.first_slab, b.slabs_per_tile,
                 left_slabs, ControlWords{watched}});
}

// A small C has too few tiles for the device, so k is split and the shares are added up in a fixed order.
Index count_splits(const Stream& stream, Index units, Index tiles, Index slabs, const DeviceView& c) {
  const Index splits = std::min({units / tiles, slabs / shortest_share, stream.scratch_limit() / c.bytes()});
  return splits > 1 && slabs - slabs / splits > slabs_per_combination ? splits : 1;
}

void launch_gemm(Stream& stream, Scalar alpha, const Packed& a, const Packed& b, Scalar beta, const DeviceView& c) {
  const Index tiles = Geometry(stream, c.precision).tiles(c);
  const Index units = std::max<Index>(stream.device().compute_units - stream.spared_units, 1);
  const Index splits = count_splits(stream, units, tiles, slabs_of(a.source), c);
  const auto launch = [&](Scalar factor, Scalar old_factor, const DeviceView& out) {
    stream.launch({"gemm", "gemm"}, c.precision, {stream.spared_units > 0 ? std::min(tiles, units) : tiles, splits},
                  {factor, a.source, a.memory, a.first_slab, a.slabs_per_tile, b.source, b.memory, b.first_slab,
                   b.slabs_per_tile, old_factor, out, c.rows * c.cols});
  };
  if (splits == 1) return launch(alpha, beta, c);
  const Scratch shares(stream, c.precision, c.rows, c.cols * splits);
  DeviceView first = shares.col_block({0, c.cols}).like(c);
  first.diagonal = Diagonal::stored;  // a Hermitian diagonal is only real once alpha has been applied
  launch(1, 0, first);
  combine(stream, alpha, first, splits, c.rows * c.cols, beta, c);
}

// If `a` has no memory yet it is packed here, together with B. Operands too large for the scratch are halved.
void multiply_in_pieces(Stream& stream, Scalar alpha, const Packed& a, const DeviceView& b, Scalar beta,
                        const DeviceView& c) {
  if (c.empty() || c.outside_part()) return;
  if (b.rows == 0) return combine(stream, 0, c, 0, 0, beta, c);
  const Geometry geometry(stream, c.precision);
  const Index left_slabs = a.memory != nullptr ? 0 : geometry.left_slabs(a.source);
  const Index right_slabs = geometry.right_slabs(b);
  const Index bytes = (left_slabs + right_slabs) * geometry.slab_bytes;

  if (bytes > stream.scratch_limit()) {
    const Index m = left_slabs > 0 && c.rows > geometry.tile_rows ? c.rows : 0;
    const Index n = c.cols > geometry.tile_cols ? c.cols : 0;
    if (b.rows > std::max({m / 4, n / 4, pack_depth})) {
      const auto [first, second] = halves({0, b.rows}, pack_depth);
      multiply_in_pieces(stream, alpha, a.depth_range(first), b.row_block(first), beta, c);
      return multiply_in_pieces(stream, alpha, a.depth_range(second), b.row_block(second), 1, c);
    }
    if (m > n) {
      const auto [top, bottom] = halves({0, m}, geometry.tile_rows);
      multiply_in_pieces(stream, alpha, {a.source.row_block(top)}, b, beta, c.row_block(top));
      return multiply_in_pieces(stream, alpha, {a.source.row_block(bottom)}, b, beta, c.row_block(bottom));
    }
    if (n > 0) {
      const auto [left, right] = halves({0, n}, geometry.tile_cols);
      multiply_in_pieces(stream, alpha, a, b.col_block(left), beta, c.col_block(left));
      return multiply_in_pieces(stream, alpha, a, b.col_block(right), beta, c.col_block(right));
    }
  }

  const Scratch packing(stream, Precision::d, bytes / size_of(Precision::d), 1);
  const Packed left = a.memory != nullptr ? a : packed_in(packing.memory, a.source);
  Packed right = packed_in(packing.memory, b.transposed());
  right.first_slab = left_slabs;
  launch_pack(stream, left, left_slabs, right, right_slabs);
  launch_gemm(stream, alpha, left, right, beta, c);
}

}  // namespace

Packed Packed::depth_range(Range range) const {
  return {source.col_block(range), memory, first_slab + range.begin * components(source.precision) / pack_depth,
          slabs_per_tile};
}

Index packed_bytes(const Stream& stream, const DeviceView& a) {
  const Geometry geometry(stream, a.precision);
  return geometry.left_slabs(a) * geometry.slab_bytes;
}

Packed packed_in(cl::Buffer* memory, const DeviceView& a) { return {a, memory, 0, slabs_of(a)}; }

void pack(Stream& stream, const Packed& a) {
  launch_pack(stream, a, Geometry(stream, a.source.precision).left_slabs(a.source), {a.source.general(), a.memory}, 0);
}

void multiply(Stream& stream, Scalar alpha, const Packed& a, const DeviceView& b, Scalar beta, const DeviceView& c) {
  multiply_in_pieces(stream, alpha, a, b, beta, c);
}

void multiply(Stream& stream, Scalar alpha, const DeviceView& a, const DeviceView& b, Scalar beta,
              const DeviceView& c) {
  // The kernel is fastest at writing down columns.
  if (c.by_rows) return multiply(stream, alpha, b.transposed(), a.transposed(), beta, c.transposed());
  if (c.row_stride < 0 && a.part == Part::all && c.part == Part::all) {
    return multiply(stream, alpha, a.rows_reversed(), b, beta, c.rows_reversed());
  }
  multiply_in_pieces(stream, alpha, {a}, b, beta, c);
}

}  // namespace hoist::gpu
