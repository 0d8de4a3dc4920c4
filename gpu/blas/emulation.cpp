#include "gpu/blas/emulation.hpp"

#include <utility>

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

// B is converted once for all pieces of m, so those cost least to cut.
std::optional<Shape> piece_within(Index bytes, Precision precision, Shape whole) {
  Shape piece = whole;
  const auto cut_finer = [](Index all, Index& part) {
    part =
        std::min(round_up(ceil_div(all, ceil_div(all, part) + 1), plane_cols), round_up(part, plane_cols) - plane_cols);
  };
  while (piece.k > most_depth) cut_finer(whole.k, piece.k);
  while (emulation_bytes(precision, piece) > bytes) {
    const Index longest = std::max(piece.n, piece.k);
    if (piece.m > std::max(longest / 4, plane_cols)) {
      cut_finer(whole.m, piece.m);
    } else if (longest > plane_cols) {
      longest == piece.n ? cut_finer(whole.n, piece.n) : cut_finer(whole.k, piece.k);
    } else {
      return std::nullopt;
    }
  }
  return piece;
}

constexpr Index first_verdict = 4;  // behind a word for each kind

}  // namespace

Index emulation_bytes(Precision precision, Shape shape) { return Planes(precision, shape).end; }

std::optional<EmulationPlan> plan_emulation(const Stream& stream, Precision precision, Shape whole) {
  const Tuning& tuning = stream.tuning(precision);
  if (!tuning.emulates || whole.m == 0 || whole.n == 0 || whole.k < least_emulated_depth) return std::nullopt;
  const auto piece = piece_within(stream.scratch_limit(), precision, whole);
  const EmulationCosts& costs = tuning.emulation_costs;
  if (!piece || costs == EmulationCosts{}) return piece.transform([](Shape shape) { return EmulationPlan{shape, 1}; });

  const auto [m, n, k] = Planes(precision, *piece).padded;
  const double operands = (m + 1.0 * n / ceil_div(whole.m, piece->m)) * k;
  const double cost = costs.product + costs.operand_entry * operands + (costs.result_entry + costs.term * k) * m * n;
  const double speed_up = 1.0 * piece->m * piece->n * piece->k / cost;
  // The native GEMM splits k if C has fewer tiles, which it cannot do behind an emulation.
  const bool fills_device =
      2 * native_geometry(stream, precision).tiles(piece->m, piece->n) > stream.device().compute_units;
  return fills_device && speed_up > least_gain ? std::optional(EmulationPlan{*piece, speed_up}) : std::nullopt;
}

Emulation::Emulation(Stream& stream, const DeviceView& b, Index most_rows, bool is_shared)
    : stream_(stream),
      b_(b.transposed()),
      shape_{most_rows, b.cols, b.rows},
      is_shared_(is_shared),
      native_(native_geometry(stream, b.precision)),
      verdicts_(stream, Precision::s, first_verdict + native_.tiles(shape_.m, shape_.n), 1),
      rows_(stream, Precision::z, shape_.n + shape_.m, 1),
      workspace_(stream, Precision::s, emulation_bytes(b.precision, shape_) / size_of(Precision::s), 1) {
  launch("measure_rows", b_.rows * plane_run, {b_, rows_.memory, 0, verdicts_.memory});
}

void Emulation::launch(const char* kernel, Index items, std::initializer_list<Argument> arguments) {
  const Index groups = ceil_div(items, stream_.tuning(b_.precision).group_size);
  stream_.launch({"emulation", kernel}, b_.precision, {groups}, arguments);
}

Condition Emulation::multiply(Scalar alpha, const DeviceView& a, Scalar beta, const DeviceView& c) {
  const Precision precision = c.precision;
  const Index tile_rows = native_.tiles(c.rows, 1);
  auto verdicts =
      DeviceView::column_major(verdicts_.memory, Precision::s, tile_rows, native_.tiles(1, c.cols), tile_rows);
  verdicts.offset = first_verdict;
  launch("measure_rows", c.rows * plane_run, {a, rows_.memory, c.cols, verdicts.memory});
  stream_.launch({"emulation", "certify"}, precision, {verdicts.rows, verdicts.cols},
                 {rows_.memory, c, a.cols, verdicts});

  const Planes planes(precision, shape_);
  const Index m = round_up(c.rows, plane_rows);
  const auto convert = [&](const DeviceView& operand, Index first_row, Index tile, Index first_byte, bool always) {
    launch("take_residues", round_up(operand.rows, tile) * planes.padded.k / plane_run,
           {operand, rows_.memory, first_row, tile, workspace_.memory, first_byte, verdicts.memory, always});
  };
  convert(a, c.cols, plane_rows, planes.left, false);
  if (!std::exchange(has_b_, true)) convert(b_, 0, plane_cols, planes.right, is_shared_);
  const Index tiles = plane_count(precision) * (m / plane_rows) * (planes.padded.n / plane_cols);
  stream_.launch({"gemm_int8", "multiply_planes"}, precision, {stream_.groups_for(tiles)},
                 {workspace_.memory, planes.left, planes.right, c.rows, c.cols, a.cols, verdicts});
  launch("rebuild", m * round_up(c.cols, 8) / 4, {alpha, workspace_.memory, rows_.memory, beta, c, verdicts});
  return {Condition::if_out_of_range, verdicts.memory, verdicts.offset, verdicts.rows};
}

}  // namespace hoist::gpu
