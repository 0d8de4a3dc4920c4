#include "gpu/schur/qr_iteration.hpp"

#include <cmath>
#include <optional>

#include "gpu/runtime/errors.hpp"
#include "gpu/schur/sweep.hpp"

namespace hoist::gpu {
namespace {

// The window's cost grows with its cube, and the device waits for it. From 49 rows on, OpenBLAS would also start
// threads.
Index deflation_rows(const Tuning& tuning) { return std::min<Index>(tuning.group_size / 4 + 4, 48); }

// Searching the window again is then cheaper than a sweep.
bool is_plenty(Index deflated, Index rows) { return 100 * deflated > 30 * rows; }

// In lengths of the window: the smallest block in which a sweep goes ahead, and how far it gets during one search.
constexpr Index least_windows_for_overlap = 12;
constexpr Index windows_beside_a_search = 32;

constexpr int stalls_before_exception = 6;
constexpr int most_stalls = 120;
// The rows of `Window::notes`: where T splits, and a column for each pair of shifts.
constexpr Range shift_rows{0, 3};
constexpr Range split_row{3, 4};

struct Deflation {
  Index count = 0;
  std::vector<Scalar> shifts;  // the window's other eigenvalues, with conjugates side by side
};

// Deflates within the last `rows` of the block. A row before those holds the spike.
Deflation deflate(const fallback::Library& cpu, const HostView& h, const HostView& u, Index rows) {
  constexpr Index rows_in_a_product = 8;  // too few for a library's threads
  const Precision precision = h.precision;
  const Index n = h.rows;
  const HostMatrix work(precision, n, 3 * n + 4);
  const auto column = [&](Index j) -> const void* { return address_of(work, 0, j); };
  const auto [real_parts, imaginary_parts] = std::pair{3 * n + 2, 3 * n + 3};
  Index left = 0;
  Deflation result;
  const auto call = [&](const auto&... eigenvalues) {
    cpu.call(precision, "laqr2",
             {1,
              1,
              n,
              1,
              n,
              rows,
              address_of(h),
              h.leading(),
              1,
              n,
              address_of(u),
              u.leading(),
              &left,
              &result.count,
              eigenvalues...,
              column(0),
              n,
              n,
              column(n),
              n,
              rows_in_a_product,
              column(2 * n),
              n,
              column(3 * n),
              2 * n});
  };
  is_complex(precision) ? call(column(real_parts)) : call(column(real_parts), column(imaginary_parts));
  for (Index i = n - result.count - left; i < n - result.count; ++i) {
    result.shifts.push_back(entry(work, i, real_parts) + Scalar(0, 1) * entry(work, i, imaginary_parts));
  }
  return result;
}

// A matrix such as a cyclic shift is left as it is by its own shifts. These break the symmetry, as LAPACK's do.
std::vector<Scalar> exceptional_shifts(const HostView& h) {
  std::vector<Scalar> shifts;
  for (Index i = h.rows - 1; i >= 2; i -= 2) {
    const double size = std::abs(entry(h, i, i - 1)) + std::abs(entry(h, i - 1, i - 2));
    for (const double side : {0.66, -0.66}) shifts.push_back(entry(h, i, i) + size * Scalar(0.75, side));
  }
  return shifts;
}

// Writes a column of (a, b, c) for each polynomial (x - a) (x - b) + c², from the last shifts on, which are the nearest
// to converging. Returns their number.
Index pair_up(std::vector<Scalar> shifts, const HostView& pairs) {
  Index count = 0;
  const auto add = [&](Scalar a, Scalar b, double c) {
    Index row = 0;
    for (const Scalar value : {a, b, Scalar(c)}) store_scalar(pairs.precision, value, address_of(pairs, row++, count));
    ++count;
  };
  std::optional<Scalar> single;
  for (; !shifts.empty() && count < pairs.cols; shifts.pop_back()) {
    const Scalar shift = shifts.back();
    if (!is_complex(pairs.precision) && shift.imag() != 0) {
      if (shift.imag() > 0) add(shift.real(), shift.real(), shift.imag());
    } else if (single) {
      add(*single, shift, 0);
      single.reset();
    } else {
      single = shift;
    }
  }
  return count;
}

}  // namespace

// In a large block the device does not wait for the host. While that searches a window, the next sweep sets out with
// the shifts of the window before. They are a little worse, which costs less than the wait. How far a sweep gets
// depends only on counts, and so do the bits.
void iterate_to_schur_form(Session& session, const fallback::Library& cpu, const SchurPair& pair, Range active,
                           bool whole) {
  Stream& stream = session.main;
  const Precision precision = pair.t.precision;
  const Index rows = deflation_rows(stream.tuning(precision));
  Window window(session, precision, rows + 1, rows / 2);
  Range block{active.end, active.end};  // the last one that has not split
  DeviceView shifts;                    // that a sweep ahead may use
  std::optional<Sweep> ahead;
  for (Index stalls = 0; block.end > active.begin;) {
    const Range range{std::max(block.end - rows - 1, active.begin), block.end};
    if (ahead && ahead->front() > range.begin) {
      ahead->finish(block.end);
      ahead.reset();
    }
    const bool looks_for_split = !ahead;
    if (looks_for_split) {
      stream.launch({"bulges", "find_split"}, precision, {1},
                    {pair.t.block({active.begin, block.end}), range.begin - active.begin,
                     window.notes_on_device().row_block(split_row)});
    }
    if (!ahead && !shifts.empty() && block.size() > least_windows_for_overlap * rows)
      ahead.emplace(stream, pair, block, shifts, whole);
    window.fetch(pair.t, range, [&] {
      if (ahead) ahead->advance_to(std::min(ahead->front() + windows_beside_a_search * rows, block.end - 3 * rows));
    });
    if (looks_for_split) block.begin = active.begin + static_cast<Index>(entry(window.notes(), split_row.begin).real());
    const Deflation found = deflate(cpu, window.block(), window.u(), range.begin == block.begin ? range.size() : rows);

    block.end -= found.count;
    stalls = found.count > 0 ? 0 : stalls + 1;
    if (stalls > most_stalls) throw Declined(Declined::Cause::no_convergence);
    const bool is_stuck = stalls > 0 && (stalls % stalls_before_exception == 0 || found.shifts.size() < 2);
    const Index bulges = pair_up(is_stuck ? exceptional_shifts(window.block()) : found.shifts, window.notes());
    window.commit(pair, block.begin, whole);
    shifts = {};
    if (stalls == 0 && (is_plenty(found.count, rows) || block.size() <= rows)) continue;
    shifts = window.notes_on_device().block(shift_rows, {0, bulges});
    if (!ahead && bulges > 0) ahead.emplace(stream, pair, block, shifts, whole);
    if (ahead) ahead->finish(block.end);
    ahead.reset();
  }
}

}  // namespace hoist::gpu
