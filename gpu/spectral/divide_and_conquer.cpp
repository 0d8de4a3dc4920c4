#include "gpu/spectral/divide_and_conquer.hpp"

#include <bit>
#include <cmath>
#include <numeric>

#include "gpu/blas/elementwise.hpp"
#include "gpu/blas/multiply.hpp"
#include "gpu/lapack/inspect.hpp"
#include "gpu/runtime/errors.hpp"

namespace hoist::gpu {
namespace {

constexpr Index table_fields = 28;  // of kernels/divide.cl; the first has the final values

// The merges that give 2^number blocks. Their sizes do not depend on the data, so the host never waits for one.
struct Level {
  Stream& stream;
  const DeviceView& table;
  bool squared;
  Index number;

  Index size() const { return table.rows; }
  Index widest() const { return ceil_div(size(), Index{1} << number); }
  Index group_size() const { return stream.tuning(table.precision).group_size; }

  template <class... Arguments>
  void launch(const char* kernel, Grid items, const Arguments&... arguments) const {
    stream.launch({"divide", kernel}, table.precision, {ceil_div(items.x, group_size()), items.y},
                  {table.memory, size(), squared, number, arguments...});
  }

  // This many work-items share each sum over a block.
  Index team_size() const {
    return std::clamp<Index>(std::bit_floor(static_cast<std::uint64_t>(widest())) / 16, 1, group_size() / 8);
  }

  void sort_values() const { launch("sort_slots", {size() * team_size()}, team_size()); }

  void merge_values(const Band& band) const {
    const Index team = team_size();
    sort_values();
    launch("fill_slots", {size()}, band.memory);
    launch("deflate", {Index{1} << number});
    launch("list_poles", {size()});
    for (const char* kernel : {"find_roots", "fit_z", "finish_merge"}) launch(kernel, {size() * team}, team);
  }

  // Only the diagonal blocks of these matrices mean anything.
  void merge_vectors(bool left, const DeviceView& halves, const DeviceView& w, const DeviceView& merged) const {
    launch("merge_matrix", {size()}, left, w);
    if (widest() <= group_size()) return launch("merge_small", {size(), widest()}, halves, w, merged);
    for (Index half = 0; half < Index{2} << number; ++half) {
      const Range rows{half * size() >> (number + 1), (half + 1) * size() >> (number + 1)};
      const Range cols{half / 2 * size() >> number, (half / 2 + 1) * size() >> number};
      // Always in the general form: a complex routine has not had the real precision's BF16 GEMM tested.
      multiply(stream, 1, Packed{halves.block(rows), general_form(stream, w.precision)}, w.block(rows, cols), 0,
               merged.block(rows, cols));
    }
  }
};

DeviceView real_parts(DeviceView v) {
  for (Index* field : {&v.offset, &v.row_stride, &v.col_stride}) *field *= components(v.precision);
  v.precision = real_of(v.precision);
  return v;
}

}  // namespace

Spectrum Spectrum::of_tridiagonal(Session& session, const Band& band, bool vectors) {
  return {session, band, false, {vectors, false}};
}

Spectrum Spectrum::of_bidiagonal(Session& session, const Band& band, bool left_vectors, bool right_vectors) {
  return {session, band, true, {right_vectors, left_vectors}};
}

// A bidiagonal matrix gets a last column of zeros, which gives it the shape of its blocks.
Spectrum::Spectrum(Session& session, const Band& band, bool squared, std::array<bool, 2> wanted)
    : session_(session),
      squared_(squared),
      table_(session.allocate(band.precision, band.rows / 2 + (squared ? 1 : 0), table_fields)) {
  Stream& stream = session.main;
  const Index size = table_.rows;
  const auto levels = static_cast<Index>(std::bit_width(static_cast<std::uint64_t>(size - 1)));
  const Index spare_size = wanted[0] || wanted[1] ? size : 0;
  const Scratch w(stream, band.precision, spare_size, spare_size);
  DeviceView spare = session.allocate(band.precision, spare_size, spare_size);
  for (const std::size_t side : {0, 1}) {
    if (!wanted.at(side)) continue;
    vectors_.at(side) = session.allocate(band.precision, size, size);
    fill(stream, 1, 1, vectors_.at(side).main_diagonal());
  }

  Level{stream, table_, squared, levels}.launch("make_leaves", {size}, band.memory);
  for (Index number = levels - 1; number >= 0; --number) {
    const Level level{stream, table_, squared, number};
    level.merge_values(band);
    for (const std::size_t side : {0, 1}) {
      if (!wanted.at(side)) continue;
      level.merge_vectors(Side(side) == Side::left, vectors_.at(side), w.transposed(), spare);
      std::swap(vectors_.at(side), spare);
    }
  }
  const Level whole{stream, table_, squared, 0};
  whole.sort_values();
  whole.launch("refine_values", {std::min(stream.device().compute_units, size) * whole.group_size()}, band.memory);
}

std::vector<double> Spectrum::read_values() {
  const std::vector<double> unsorted = read_reals(session_, table_.col_block({0, 1}));
  const auto value = [&](Index i) { return unsorted[i]; };
  order_.resize(table_.rows - (squared_ ? 1 : 0));
  std::ranges::iota(order_, squared_ ? 1 : 0);  // the null vector is the first
  if (!std::ranges::all_of(order_, [&](Index i) { return std::isfinite(value(i)); })) {
    throw Declined(Declined::Cause::no_convergence);
  }
  std::ranges::stable_sort(order_, {}, [&](Index i) { return squared_ ? -value(i) : value(i); });
  std::vector<double> values(order_.size());
  std::ranges::transform(order_, values.begin(), value);
  return values;
}

void Spectrum::write_vectors(Side side, Range which, const DeviceView& to, bool divided_by_values) const {
  Stream& stream = session_.main;
  fill(stream, 0, 1, to);
  if (which.empty()) return;
  const DeviceView order = session_.write(std::span(order_).subspan(which.begin, which.size()));
  const DeviceView corner = real_parts(to.block({0, std::ssize(order_)}, {0, which.size()}));
  stream.launch({"divide", "pick_vectors"}, corner.precision,
                {ceil_div(corner.rows * corner.cols, stream.tuning(corner.precision).group_size)},
                {vectors_.at(static_cast<std::size_t>(side)), order.memory, table_.memory, divided_by_values, corner});
}

}  // namespace hoist::gpu
