#include "gpu/schur/schur_form.hpp"

#include <cmath>

#include "gpu/blas/elementwise.hpp"
#include "gpu/blas/multiply.hpp"
#include "gpu/lapack/inspect.hpp"
#include "gpu/runtime/errors.hpp"

namespace hoist::gpu {
namespace {

constexpr Index reordered_rows = 64;
constexpr Index substituted_rows = 32;

// T X = X diag(T) in these rows, for all vectors that reach them. `seconds` marks the second row of each block.
void substitute(Stream& stream, const DeviceView& t, const DeviceView& x, const std::vector<bool>& seconds,
                Range rows) {
  if (rows.size() <= substituted_rows + 1) {
    return stream.launch({"schur_solve", "substitute_eigenvectors"}, t.precision,
                         {ceil_div(t.rows - rows.begin, stream.tuning(t.precision).group_size)},
                         {t, x, rows.begin, rows.end});
  }
  auto [top, bottom] = halves(rows, substituted_rows);
  if (seconds[bottom.begin]) top.end = ++bottom.begin;
  const Range vectors{bottom.begin, t.cols};
  substitute(stream, t, x, seconds, bottom);
  multiply(stream, -1, t.block(top, bottom), x.block(bottom, vectors), 1, x.block(top, vectors));  // X1 -= T12 X2
  substitute(stream, t, x, seconds, top);
}

// Sorts the window with the library's trexc, and returns how many selected rows it has.
Index sort_window(const fallback::Library& cpu, const HostView& t, const HostView& u,
                  const std::vector<bool>& selected) {
  const HostMatrix work(t.precision, t.rows, 1);
  Index count = 0;
  for (Index k = 0, size = 0; k < t.rows; k += size) {
    size = k + 1 < t.rows && entry(t, k + 1, k) != 0.0 ? 2 : 1;
    if (!selected[k]) continue;
    Index from = k + 1;
    Index to = count + 1;
    Index info = 0;
    const auto call = [&](const auto&... last) {
      cpu.call(t.precision, "trexc",
               {'V', t.rows, address_of(t), t.leading(), address_of(u), u.leading(), &from, &to, last...});
    };
    is_complex(t.precision) ? call(&info) : call(work.memory, &info);
    if (info != 0) throw Declined(Declined::Cause::no_convergence);
    count += size;
  }
  return count;
}

}  // namespace

std::vector<Scalar> read_eigenvalues(Session& session, const DeviceView& t) {
  const Index n = t.rows;
  const HostMatrix band(t.precision, n, 3);
  const DeviceView on_device = session.allocate_like(band);
  fill(session.main, 0, 0, on_device);
  Index col = 0;
  for (const DeviceView& part : {t, t.block({1, n}, {0, n}), t.block({0, n}, {1, n})}) {
    copy(session.main, part.main_diagonal(), on_device.block({0, col == 0 ? n : n - 1}, {col, col + 1}));
    ++col;
  }
  session.read(on_device, std::span(band.memory, band.bytes()));
  // With LAPACK's roundings, so that its trsen finds the same bits.
  const auto rounded = [&](double x) { return is_double(t.precision) ? x : static_cast<float>(x); };
  const auto root_of = [&](Scalar x) { return rounded(std::sqrt(std::abs(x))); };
  std::vector<Scalar> values(n);
  for (Index i = 0; i < n; ++i) {
    const double imaginary = rounded(root_of(entry(band, i, 1)) * root_of(entry(band, i, 2)));
    values[i] = entry(band, i);
    if (imaginary == 0) continue;
    values[i].imag(imaginary);
    values[i + 1] = {entry(band, i + 1).real(), -imaginary};
    ++i;
  }
  return values;
}

// Half a window of selected eigenvalues at a time moves up through windows that overlap.
void reorder(Session& session, const fallback::Library& cpu, const SchurPair& pair, std::vector<bool> selected) {
  const Index n = pair.t.rows;
  Window window(session, pair.t.precision, reordered_rows + 1);
  for (Index sorted = 0;;) {
    while (sorted < n && selected[sorted]) ++sorted;
    Index end = sorted;
    for (Index k = sorted, taken = 0; k < n && taken < reordered_rows / 2; ++k) {
      if (selected[k]) ++taken, end = k + 1;
    }
    if (end == sorted) return;
    for (Index begin = end; begin > sorted;) {
      // A row more on either side shows whether an edge would cut a block.
      const Range fetched{std::max(end - reordered_rows, sorted), std::min(end + 1, n)};
      window.fetch(pair.t, fetched);
      const HostView t = window.block();
      if (end < n && entry(t, t.rows - 1, t.rows - 2) != 0.0) ++end;
      begin = fetched.begin == sorted ? sorted : fetched.begin + (entry(t, 1, 0) != 0.0 ? 2 : 1);
      window.narrow({begin, end});
      const Index count =
          sort_window(cpu, window.block(), window.u(), {selected.begin() + begin, selected.begin() + end});
      window.commit(pair, 0, true);
      for (Index k = begin; k < end; ++k) selected[k] = k < begin + count;
      end = begin + count;
    }
  }
}

// The left vectors are the conjugates of the right ones of the transpose, which is in Schur form again when it is
// reversed.
void find_eigenvectors(Session& session, const SchurPair& pair, const std::vector<Scalar>& values, bool left,
                       const DeviceView& vectors) {
  Stream& stream = session.main;
  const Index n = pair.t.rows;
  std::vector<bool> seconds(n);
  for (Index k = 0; k < n && !is_complex(vectors.precision); ++k)
    seconds[k] = left ? values[n - 1 - k].imag() > 0 : values[k].imag() < 0;
  const Scratch transposed(stream, vectors.precision, n, n);  // so that neighbouring vectors are neighbours in memory
  const DeviceView x = transposed.transposed();
  fill(stream, 0, 0, x);
  substitute(stream, left ? pair.t.transposed().reversed() : pair.t, x, seconds, {0, n});
  const DeviceView triangle = left ? x.triangle(Part::upper).reversed().conjugated() : x.triangle(Part::upper);
  pair.z.empty() ? copy(stream, triangle, vectors) : multiply(stream, 1, pair.z, triangle, 0, vectors);
  stream.launch({"schur_solve", "normalise_largest"}, vectors.precision, {n}, {pair.t, vectors});
}

void normalise_lengths(Stream& stream, const DeviceView& t, cl::Buffer* exponents, int sign,
                       const DeviceView& vectors) {
  stream.launch({"schur_solve", "normalise_length"}, t.precision, {t.cols}, {t, vectors, exponents, sign});
}

std::vector<double> read_conditions(Session& session, const DeviceView& t, const DeviceView& left,
                                    const DeviceView& right) {
  const DeviceView conditions = session.allocate(real_of(t.precision), t.cols, 1);
  session.main.launch({"schur_solve", "eigenvalue_conditions"}, t.precision, {t.cols},
                      {t, left, right, conditions.memory});
  return read_reals(session, conditions);
}

void solve_sylvester(Session& session, const DeviceView& a, const DeviceView& b, const DeviceView& c) {
  const Precision precision = c.precision;
  const double epsilon = is_double(precision) ? 0x1p-52 : 0x1p-23;
  const double tiny = (is_double(precision) ? 0x1p-1022 : 0x1p-126) / epsilon * static_cast<double>(c.rows * c.cols);
  // LAPACK's limits, with room for the other norm and order of its sums.
  const double least = 2 * std::max(epsilon * std::max(largest_entry(session, a), largest_entry(session, b)), tiny);
  const Index tile_rows = ceil_div(c.rows, sylvester_tile);
  const Index tile_cols = ceil_div(c.cols, sylvester_tile);
  for (Index wave = 0; wave < tile_rows + tile_cols - 1; ++wave) {
    const Range columns{std::max<Index>(wave - tile_rows + 1, 0), std::min(wave + 1, tile_cols)};
    session.main.launch({"schur_solve", "solve_wave"}, precision, {columns.size()},
                        {a, b, c, Scalar(least), wave, columns.begin});
    session.main.launch({"schur_solve", "eliminate_wave"}, precision, {tile_rows, tile_cols}, {a, b, c, wave});
  }
  if (!(largest_entry(session, c) * 16 * tiny < 1)) throw Declined(Declined::Cause::non_finite);
}

}  // namespace hoist::gpu
