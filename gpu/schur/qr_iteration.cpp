#include "gpu/schur/qr_iteration.hpp"

#include <cmath>
#include <optional>
#include <utility>

#include "base/clock.hpp"
#include "gpu/runtime/errors.hpp"
#include "gpu/schur/sweep.hpp"

namespace hoist::gpu {
namespace {

Index knob(const char* name, Index usual) { return getenv(name) ? atoi(getenv(name)) : usual; }

// The window's cost grows with its cube, and the device waits for it. From 49 rows on, OpenBLAS would also start
// threads.
Index deflation_rows(const Tuning& tuning) { return knob("KW", std::min<Index>(tuning.group_size / 4 + 4, 48)); }

// Searching the window again is then cheaper than a sweep.
bool is_plenty(Index deflated, Index rows) { return 100 * deflated > knob("KN", 30) * rows; }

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
      add(*std::exchange(single, std::nullopt), shift, 0);
    } else {
      single = shift;
    }
  }
  return count;
}

}  // namespace

void iterate_to_schur_form(Session& session, const fallback::Library& cpu, const SchurPair& pair, Range active,
                           bool whole) {
  const Precision precision = pair.t.precision;
  const Index rows = deflation_rows(session.main.tuning(precision));
  Window window(session, precision, rows + 1, rows / 2);
  double TA = 0, TF = 0, TS = 0, TC = 0;
  Index NA = 0, NS = 0, NR = 0, NB = 0;
  Stopwatch all;
  for (Index bottom = active.end, stalls = 0; bottom > active.begin;) {
    const Range range{std::max(bottom - rows - 1, active.begin), bottom};
    Stopwatch w;
    session.main.launch({"bulges", "find_split"}, precision, {1},
                        {pair.t.block({active.begin, bottom}), range.begin - active.begin,
                         window.notes_on_device().row_block(split_row)});
    window.fetch(pair.t, range);
    TF += w.seconds();
    w = {};
    const Index top = active.begin + static_cast<Index>(entry(window.notes(), split_row.begin).real());
    Deflation found = deflate(cpu, window.block(), window.u(), range.begin == top ? range.size() : rows);
    TA += w.seconds();
    w = {};
    ++NA;

    bottom -= found.count;
    stalls = found.count > 0 ? 0 : stalls + 1;
    if (stalls > most_stalls) throw Declined(Declined::Cause::no_convergence);
    const bool is_stuck = stalls > 0 && (stalls % stalls_before_exception == 0 || found.shifts.size() < 2);
    const Index bulges = pair_up(is_stuck ? exceptional_shifts(window.block()) : found.shifts, window.notes());
    window.commit(pair, top, whole);
    TC += w.seconds();
    w = {};
    if (stalls == 0 && (is_plenty(found.count, rows) || bottom - top <= rows)) continue;
    sweep(session.main, pair, {top, bottom}, window.notes_on_device().block(shift_rows, {0, bulges}), whole);
    TS += w.seconds();
    ++NS;
    NR += bottom - top;
    NB += bulges;
  }
  if (knob("KP", 0))
    fprintf(stderr, "qr %.3f: aed %ld %.3f fetch %.3f commit %.3f sweeps %ld enq %.3f rows %ld bulges %ld\n",
            all.seconds(), NA, TA, TF, TC, NS, TS, NR, NB);
}

}  // namespace hoist::gpu
