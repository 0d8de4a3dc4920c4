#include "gpu/blas/multiply.hpp"

#include "gpu/blas/elementwise.hpp"
#include "gpu/blas/emulation.hpp"

namespace hoist::gpu {
namespace {

// Splitting k costs a launch and a pass over the partial sums, which take as long as this many slabs.
constexpr Index slabs_per_combination = 6;
constexpr Index shortest_share = 2;

// A small C has too few tiles for the device, so k is split and the shares are added up in a fixed order. For a thin C
// that costs next to nothing, and keeps the rounding errors of nearly equal terms from adding up along all of k.
Index count_splits(const Stream& stream, const Geometry& geometry, const DeviceView& a, const DeviceView& c) {
  const Index width = std::min(c.rows, c.cols);
  const bool is_thin = width <= geometry.tile_cols && a.cols >= 4 * width && stream.spared_units == 0;
  const Index wanted = std::max<Index>(stream.usable_units() / geometry.tiles(c.rows, c.cols), is_thin ? 8 : 1);
  const Index slabs = geometry.depth_slabs(a);
  const Index splits = std::min({wanted, slabs / shortest_share, stream.scratch_limit() / c.bytes()});
  return splits > 1 && slabs - slabs / splits > slabs_per_combination ? splits : 1;
}

// `launch` takes alpha, beta and the first share's C.
void launch_in_shares(Stream& stream, Scalar alpha, Scalar beta, const DeviceView& c, Index splits,
                      const auto& launch) {
  if (splits == 1) return launch(alpha, beta, c);
  const Scratch shares(stream, c.precision, c.rows, c.cols * splits);
  DeviceView first = shares.col_block({0, c.cols}).like(c);
  first.diagonal = Diagonal::stored;  // a Hermitian diagonal is only real once alpha has been applied
  launch(1, 0, first);
  combine(stream, alpha, first, splits, c.rows * c.cols, beta, c);
}

void launch_gemm(Stream& stream, Scalar alpha, const Packed& a, const Packed& b, Scalar beta, const DeviceView& c,
                 Condition condition) {
  const Geometry geometry(stream, c.precision, a.form);
  const Index tiles = geometry.tiles(c.rows, c.cols);
  const Index units = stream.usable_units();
  const bool is_seldom_due = condition.when == Condition::if_out_of_range && condition.verdict_stride == 0;
  const Index groups = is_seldom_due ? std::min(tiles, units) : stream.groups_for(tiles);
  const Index splits = condition.when == Condition::always ? count_splits(stream, geometry, a.source, c) : 1;
  const auto launch = [&](Scalar factor, Scalar old_factor, const DeviceView& out) {
    stream.launch({a.traits().program, "gemm"}, c.precision, {groups, splits},
                  {factor, a.source, a.memory, a.first_byte, a.slabs_per_tile, b.source, b.memory, b.first_byte,
                   b.slabs_per_tile, old_factor, out, c.rows * c.cols, condition.range_flag, Index{condition.when},
                   condition.first_verdict, condition.verdict_stride});
  };
  launch_in_shares(stream, alpha, beta, c, splits, launch);
}

// If `a` has no memory yet it is packed here, together with B. Operands too large for the scratch are halved.
// With a range flag in `due`, nothing is done unless that is set.
void multiply_in_pieces(Stream& stream, Scalar alpha, const Packed& a, const DeviceView& b, Scalar beta,
                        const DeviceView& c, Condition due = {}) {
  if (c.empty() || c.outside_part()) return;
  if (b.rows == 0) return combine(stream, 0, c, 0, 0, beta, c);
  const Geometry geometry(stream, c.precision, a.form);
  const bool packs_a = a.memory == nullptr;
  const Index left_end = packs_a ? packed_bytes(stream, a.source, a.form) : header_bytes;
  const Index bytes = left_end + geometry.right_slabs(b.transposed()) * geometry.right_slab_bytes;

  if (bytes > stream.scratch_limit()) {
    const Index m = packs_a && c.rows > geometry.tile_rows ? c.rows : 0;
    const Index n = c.cols > geometry.tile_cols ? c.cols : 0;
    const bool stays_accurate = b.rows >= 2 * accurate_depth(c.precision);
    if (b.rows > std::max({m / 4, n / 4, geometry.slab_depth}) && (stays_accurate || m + n == 0)) {
      const auto [first, second] = halves({0, b.rows}, geometry.slab_depth);
      multiply_in_pieces(stream, alpha, packed_block(stream, a, {0, a.source.rows}, first), b.row_block(first), beta, c,
                         due);
      return multiply_in_pieces(stream, alpha, packed_block(stream, a, {0, a.source.rows}, second), b.row_block(second),
                                1, c, due);
    }
    if (m > n) {
      const auto [top, bottom] = halves({0, m}, geometry.tile_rows);
      multiply_in_pieces(stream, alpha, {a.source.row_block(top), a.form}, b, beta, c.row_block(top), due);
      return multiply_in_pieces(stream, alpha, {a.source.row_block(bottom), a.form}, b, beta, c.row_block(bottom),
                                due.from_tile(bottom.begin / geometry.tile_rows, 0));
    }
    if (n > 0) {
      const auto [left, right] = halves({0, n}, geometry.tile_cols);
      multiply_in_pieces(stream, alpha, a, b.col_block(left), beta, c.col_block(left), due);
      return multiply_in_pieces(stream, alpha, a, b.col_block(right), beta, c.col_block(right),
                                due.from_tile(0, right.begin / geometry.tile_cols));
    }
  }

  const Scratch packing(stream, Precision::d, bytes / size_of(Precision::d), 1);
  const std::optional<GemmForm> fallback = a.traits().fallback;
  const Condition condition = due.range_flag != nullptr
                                  ? due
                                  : Condition{fallback ? Condition::if_in_range : Condition::always, packing.memory};
  if (fallback && !packs_a)
    copy(stream, range_flag_in(a.range_flag, c.precision), range_flag_in(packing.memory, c.precision));
  const Packed left = packs_a ? packed_in(stream, packing.memory, a.source, a.form) : a;
  const Packed right{b.transposed(), a.form, packing.memory, left_end, geometry.depth_slabs(a.source)};
  launch_pack(stream, left, packs_a, right, condition);
  launch_gemm(stream, alpha, left, right, beta, c, condition);
  // The host cannot know in time whether a number is out of range, so the fallback is always enqueued.
  if (fallback)
    multiply_in_pieces(stream, alpha, {a.source, *fallback}, b, beta, c, {Condition::if_out_of_range, packing.memory});
}

// The host cannot know in time which tiles are certified, so the native product is always enqueued too.
void emulate_or_multiply(Stream& stream, Scalar alpha, const Packed& a, const DeviceView& b, Scalar beta,
                         const DeviceView& c) {
  const auto plan = plan_emulation(stream, c.precision, {c.rows, c.cols, b.rows});
  if (!plan) return multiply_in_pieces(stream, alpha, a, b, beta, c);
  const auto [m, n, k] = plan->piece;
  const auto add_block_of_b = [&](Range depth, Range cols) {
    const DeviceView right = b.block(depth, cols);
    const Scalar factor = depth.begin == 0 ? beta : 1;
    std::optional<Emulation> emulation;
    if (depth.size() >= least_emulated_depth) emulation.emplace(stream, right, m, m < c.rows);
    for_each_range({0, c.rows}, m, [&](Range rows) {
      const Packed left = packed_block(stream, a, rows, depth);
      const DeviceView part = c.block(rows, cols);
      if (part.outside_part()) return;
      const Condition rest = emulation ? emulation->multiply(alpha, left.source, factor, part) : Condition{};
      multiply_in_pieces(stream, alpha, left, right, factor, part, rest);
    });
  };
  for_each_range({0, c.cols}, n, [&](Range cols) {
    for_each_range({0, b.rows}, k, [&](Range depth) { add_block_of_b(depth, cols); });
  });
}

}  // namespace

void multiply(Stream& stream, Scalar alpha, const Packed& a, const DeviceView& b, Scalar beta, const DeviceView& c) {
  a.memory != nullptr ? emulate_or_multiply(stream, alpha, a, b, beta, c)
                      : multiply_in_pieces(stream, alpha, a, b, beta, c);
}

void multiply(Stream& stream, Scalar alpha, const DeviceView& a, const DeviceView& b, Scalar beta,
              const DeviceView& c) {
  // The kernel is fastest at writing down columns.
  if (c.by_rows) return multiply(stream, alpha, b.transposed(), a.transposed(), beta, c.transposed());
  if (c.row_stride < 0 && a.part == Part::all && c.part == Part::all) {
    return multiply(stream, alpha, a.rows_reversed(), b, beta, c.rows_reversed());
  }
  emulate_or_multiply(stream, alpha, {a, best_form(stream, a, b.cols)}, b, beta, c);
}

void multiply_promptly(Stream& stream, Scalar alpha, const DeviceView& a, const DeviceView& b, Scalar beta,
                       const DeviceView& c) {
  constexpr double most_flops_of_a_unit = 1.2e6;
  constexpr Index least_share = 64;
  constexpr Index least_split_depth = 4 * least_share;
  if (c.by_rows) return multiply_promptly(stream, alpha, b.transposed(), a.transposed(), beta, c.transposed());
  const Precision precision = c.precision;
  const Tuning& tuning = stream.tuning(precision);
  const Index units = stream.device().compute_units;
  const double flops = flops_per_term(precision) * static_cast<double>(c.rows * c.cols * a.cols);
  // Without packing, a kernel cannot leave compute units free.
  if (flops == 0 || flops > most_flops_of_a_unit * units || stream.spared_units > 0)
    return multiply(stream, alpha, a, b, beta, c);
  Grid grid{ceil_div(c.rows, 4 * tuning.group_side()), ceil_div(c.cols, 2 * tuning.group_side())};
  const Index most_splits = std::min(units / (grid.x * grid.y), stream.scratch_limit() / c.bytes());
  const Index share =
      round_up(ceil_div(a.cols, a.cols > least_split_depth ? std::max<Index>(most_splits, 1) : 1), least_share);
  grid.z = ceil_div(a.cols, share);
  const ControlWords watched{a.triangular() || b.triangular() || stream.watches_factors(precision)};
  launch_in_shares(stream, alpha, beta, c, grid.z, [&](Scalar factor, Scalar old_factor, const DeviceView& out) {
    stream.launch({"small_product", "small_product"}, precision, grid,
                  {factor, a, b.transposed(), old_factor, out, share, watched});
  });
}

}  // namespace hoist::gpu
