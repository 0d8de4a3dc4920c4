#include "gpu/spectral/band_reduction.hpp"

#include "gpu/blas/elementwise.hpp"
#include "gpu/blas/multiply.hpp"
#include "gpu/blas/solve.hpp"

namespace hoist::gpu {
namespace {

// A itself waits for this many panels, so that it is packed once for all of them and updated by a deep product.
constexpr Index panels_in_block = 8;

// A, or its adjoint, as the panels of one side see it. Within a block, the matrix is M - L R'.
struct Side {
  Qr& qr;
  DeviceView m;
  DeviceView l;
  DeviceView r;
  Packed adjoint;  // of M from the block's corner on, as the block found it
};

class Block {
 public:
  Block(Stream& stream, Index corner, const DeviceView& y) : stream_(stream), corner_(corner), y_(y) {}

  // Factors these columns, which are up to date above `first_row`.
  void add_panel(const Side& side, Range cols, Index first_row) {
    const DeviceView& m = side.m;
    subtract_pending(side, {first_row, m.rows}, cols);
    const Range made{cols.begin, std::min(cols.end, side.qr.steps())};
    if (made.empty()) return;
    side.qr.factor_block(stream_, made);
    if (made.end < cols.end) side.qr.apply(stream_, made, {made.end, cols.end});
    const Range rest{cols.end, m.cols};
    if (rest.empty()) return;

    // With Y = V inverse(S), the reflectors take V X' from the rest, where X is the adjoint of the rest times Y.
    const DeviceView v = side.qr.q().vectors(made);
    const Range rows{m.rows - v.rows, m.rows};
    const Range added{filled_, filled_ + v.cols};
    const DeviceView y = y_.block(rows, {0, v.cols});
    const DeviceView x = side.r.block(rest, added);
    const Index aligned = (cols.begin - corner_) / tile_multiple * tile_multiple;
    const Index first = corner_ + aligned;
    copy(stream_, v.row_block({first - rows.begin, v.rows}), y_.block({first, m.rows}, {0, v.cols}));  // zeros above
    copy(stream_, v, side.l.block(rows, added));
    solve(stream_, side.qr.q().triangle(made).transposed(), y.transposed());
    multiply(stream_, 1, packed_block(stream_, side.adjoint, {aligned, m.cols - corner_}, {aligned, m.rows - corner_}),
             y_.block({first, m.rows}, {0, v.cols}), 0, side.r.block({first, m.cols}, added));
    subtract_through(1, side.r.block(rest, {0, filled_}), side.l.block(rows, {0, filled_}), y, x);
    filled_ = added.end;
    if (m.part == Part::all) return;

    // From both sides they take V W' + W V', where W = X - V Y' X / 2.
    subtract_through(0.5, v, y, x, x);
    copy(stream_, x, side.l.block(rows, {added.end, added.end + v.cols}));
    copy(stream_, v, side.r.block(rows, {added.end, added.end + v.cols}));
    filled_ += v.cols;
  }

  void subtract_pending(const Side& side, Range rows, Range cols) {
    if (filled_ == 0 || rows.empty() || cols.empty()) return;
    multiply_promptly(stream_, -1, side.l.block(rows, {0, filled_}), side.r.block(cols, {0, filled_}).adjoint(), 1,
                      side.m.block(rows, cols));
  }

 private:
  static constexpr Index tile_multiple = 128;  // of the tiles and slabs of every form of GEMM

  // D = D - factor A (B' C)
  void subtract_through(double factor, const DeviceView& a, const DeviceView& b, const DeviceView& c,
                        const DeviceView& d) {
    if (a.empty()) return;
    const Scratch small(stream_, a.precision, b.cols, c.cols);
    multiply_promptly(stream_, 1, b.adjoint(), c, 0, small);
    multiply_promptly(stream_, -factor, a, small, 1, d);
  }

  Stream& stream_;
  Index corner_;
  DeviceView y_;
  Index filled_ = 0;  // columns of L and R
};

Index width_for(const Session& session, const DeviceView& a) {
  return band_width(session.main.tuning(a.precision), a.precision);
}

DeviceView below_band(const Session& session, const DeviceView& a) {
  return a.general().row_block({width_for(session, a), a.rows});
}

}  // namespace

BandReduction::BandReduction(Session& session, const DeviceView& a)
    : left(session, a.part == Part::all ? a : below_band(session, a), width_for(session, a)) {
  Stream& stream = session.main;
  const Precision precision = a.precision;
  const Index width = width_for(session, a);
  const bool hermitian = a.part != Part::all;
  if (!hermitian) right.emplace(session, below_band(session, a.adjoint()), width);

  const GemmForm form = general_form(stream, precision);
  const auto words_for = [&](const DeviceView& m) { return packed_bytes(stream, m, form) / size_of(Precision::d); };
  const Scratch packed_adjoint(stream, Precision::d, words_for(a.adjoint()), 1);
  const Scratch packed_a(stream, Precision::d, hermitian ? 0 : words_for(a), 1);
  const Scratch p(stream, precision, a.rows, 2 * panels_in_block * width);
  const Scratch q(stream, precision, a.cols, p.cols);
  const Scratch y(stream, precision, a.rows, width);
  for_each_range({0, a.cols}, panels_in_block * width, [&](Range cols) {
    const DeviceView rest = a.block({cols.begin, a.rows}, {cols.begin, a.cols});
    const auto packed = [&](const Scratch& memory, const DeviceView& m) {
      const Packed whole = packed_in(stream, memory.memory, m, form);
      pack(stream, whole);
      return whole;
    };
    const Side columns{left, a, p, q, packed(packed_adjoint, hermitian ? rest.hermitian(Part::lower) : rest.adjoint())};
    const auto rows = right.transform([&](Qr& qr) { return Side{qr, a.adjoint(), q, p, packed(packed_a, rest)}; });
    Block block(stream, cols.begin, y);
    for_each_range(cols, width, [&](Range panel) {
      block.add_panel(columns, panel, panel.begin);
      if (rows) block.add_panel(*rows, panel, panel.end);
    });
    block.subtract_pending(columns, {cols.end, a.rows}, {cols.end, a.cols});
  });
}

}  // namespace hoist::gpu
