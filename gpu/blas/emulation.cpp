#include "gpu/blas/emulation.hpp"

#include "gpu/runtime/moduli.hpp"

namespace hoist::gpu {
namespace {

// The sums of products of bytes stay below 2^30.
constexpr Index most_depth = 1 << 14;
// The native GEMM's speed is known better, and under a long load the tensor cores slow down more on bytes.
constexpr double least_gain = 1.2;

// The workspace, which begins with the product.
struct Planes {
  Planes(Precision precision, Shape shape)
      : padded{round_up(shape.m, plane_rows), round_up(shape.n, plane_cols), round_up(shape.k, plane_depth)},
        left(plane_count(precision) * padded.m * padded.n),
        right(left + plane_count(precision) * padded.m * padded.k),
        end(right + plane_count(precision) * padded.n * padded.k) {}

  Shape padded;
  Index left;
  Index right;
  Index end;
};

Geometry native_geometry(const Stream& stream, Precision precision) {
  return {stream, precision, general_form(stream, precision)};
}

bool is_faster(const Stream& stream, Precision precision, Shape shape) {
  const EmulationCosts& costs = stream.tuning(precision).emulation_costs;
  const auto [m, n, k] = Planes(precision, shape).padded;
  const double emulated =
      costs.product + costs.operand_entry * (m + n) * k + (costs.result_entry + costs.term * k) * m * n;
  // The native GEMM splits k if C has fewer tiles, which it cannot do behind an emulation.
  const Geometry native = native_geometry(stream, precision);
  const Index tiles = ceil_div(shape.m, native.tile_rows) * ceil_div(shape.n, native.tile_cols);
  return emulated == 0 ||
         (2 * tiles > stream.device().compute_units && least_gain * emulated < 1.0 * shape.m * shape.n * shape.k);
}

constexpr Index first_verdict = 4;  // behind a word for each kind

}  // namespace

Index emulation_bytes(Precision precision, Shape shape) { return Planes(precision, shape).end; }

std::optional<Shape> emulated_pieces(const Stream& stream, Precision precision, Shape whole) {
  if (!stream.tuning(precision).emulates || whole.k < least_emulated_depth) return std::nullopt;
  Shape piece = whole;
  const auto cut_finer = [](Index all, Index& part) {
    part =
        std::min(round_up(ceil_div(all, ceil_div(all, part) + 1), plane_cols), round_up(part, plane_cols) - plane_cols);
  };
  while (piece.k > most_depth) cut_finer(whole.k, piece.k);
  while (emulation_bytes(precision, piece) > stream.scratch_limit()) {
    const Index longest = std::max({piece.m, piece.n, piece.k});
    if (longest <= plane_cols) return std::nullopt;
    longest == piece.m   ? cut_finer(whole.m, piece.m)
    : longest == piece.n ? cut_finer(whole.n, piece.n)
                         : cut_finer(whole.k, piece.k);
  }
  return is_faster(stream, precision, piece) ? std::optional(piece) : std::nullopt;
}

Emulation::Emulation(Stream& stream, Scalar alpha, const DeviceView& a, const DeviceView& b, Scalar beta,
                     const DeviceView& c)
    : memory_(stream, Precision::s, first_verdict + native_geometry(stream, c.precision).tiles(c), 1) {
  const Precision precision = c.precision;
  const Geometry native = native_geometry(stream, precision);
  const Index tile_rows = ceil_div(c.rows, native.tile_rows);
  verdicts_ = DeviceView::column_major(memory_.memory, Precision::s, tile_rows, native.tiles(c) / tile_rows, tile_rows);
  verdicts_.offset = first_verdict;

  const Planes planes(precision, {c.rows, c.cols, a.cols});
  const auto [m, n, k] = planes.padded;
  const Scratch rows(stream, Precision::z, c.rows + c.cols, 1);  // 16 bytes for each row of A and column of B
  const Scratch workspace(stream, Precision::s, planes.end / size_of(Precision::s), 1);
  const auto launch = [&](const char* name, Index items, std::initializer_list<Argument> arguments) {
    stream.launch({"emulation", name}, precision, {ceil_div(items, stream.tuning(precision).group_size)}, arguments);
  };
  launch("measure_rows", c.rows * plane_run, {a, rows.memory, 0, memory_.memory});
  launch("measure_rows", c.cols * plane_run, {b.transposed(), rows.memory, c.rows, memory_.memory});
  stream.launch({"emulation", "certify"}, precision, {verdicts_.rows, verdicts_.cols},
                {rows.memory, c, a.cols, verdicts_});
  launch("take_residues", m * k / plane_run,
         {a, rows.memory, 0, plane_rows, workspace.memory, planes.left, memory_.memory});
  launch("take_residues", n * k / plane_run,
         {b.transposed(), rows.memory, c.rows, plane_cols, workspace.memory, planes.right, memory_.memory});
  const Index tiles = plane_count(precision) * (m / plane_rows) * (n / plane_cols);
  stream.launch({"gemm_int8", "multiply_planes"}, precision,
                {stream.spared_units > 0 ? std::min(tiles, stream.usable_units()) : tiles},
                {workspace.memory, planes.left, planes.right, c.rows, c.cols, a.cols, verdicts_});
  launch("rebuild", m * round_up(c.cols, 8) / 4, {alpha, workspace.memory, rows.memory, beta, c, verdicts_});
}

}  // namespace hoist::gpu
