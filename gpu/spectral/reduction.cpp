#include "gpu/spectral/reduction.hpp"

#include "gpu/blas/elementwise.hpp"
#include "gpu/blas/multiply.hpp"
#include "gpu/spectral/panel_shares.hpp"

namespace hoist::gpu {
namespace {

// Each column of a panel adds two to P and to Q (kernels/reduction.cl), which fill one strip.
constexpr Index factor_cols = Tiling::strip_width + 1;

// Makes as many reflectors as `tau` has rows, and updates what is left of A.
void reduce_panel(Stream& stream, const DeviceView& a, const DeviceView& tau, const Band& band) {
  const Precision precision = a.precision;
  const PanelShares shares(stream, a, 1);
  const Scratch factors(stream, precision, round_up(a.rows, aligned_rows), 2 * factor_cols);
  const Scratch sums(stream, precision, factors.rows, shares.slots + shares.strips);
  const Scratch dots(stream, precision, Tiling::strip_width, shares.groups);
  const Scratch heads(stream, precision, factor_cols, 1);
  const Scratch forms(stream, precision, shares.groups, 1);
  fill(stream, 0, 0, sums.col_block({0, shares.slots}));
  shares.for_each_launch(tau.rows, [&](auto... phases) {
    stream.launch({"reduction", "reduce_panel"}, precision, {shares.groups},
                  {a, tau, band, factors, sums.memory, dots.memory, heads.memory, forms.memory, phases...});
  });

  if (a.cols <= panel_width) return;
  const Range rows{panel_width, a.rows};
  const Range cols{panel_width, a.cols};
  multiply(stream, -1, factors.block(rows, {0, 2 * panel_width}),
           factors.block(cols, {factor_cols, factor_cols + 2 * panel_width}).adjoint(), 1,
           a.block(rows, cols));  // A22 -= P Q'
}

// `tau` has a column for each of A, with a row for each reflector that the column gives. The last one gives one less.
Band reduce(Session& session, const DeviceView& a, const DeviceView& tau) {
  const Band band = session.allocate(real_of(a.precision), 2 * a.cols, 1);
  fill(session.main, 0, 0, band);
  const Index reflectors = tau.rows * tau.cols - 1;
  const DeviceView in_turn = DeviceView::column_major(tau.memory, tau.precision, reflectors, 1, reflectors);
  for_each_range({0, a.cols}, panel_width, [&](Range panel) {
    reduce_panel(session.main, a.block({panel.begin, a.rows}, {panel.begin, a.cols}),
                 in_turn.row_block({tau.rows * panel.begin, std::min(tau.rows * panel.end, reflectors)}),
                 band.row_block({2 * panel.begin, band.rows}));
  });
  return band;
}

// Applies the reflectors that begin one row below the diagonal of a square. `tau` is a row.
void apply_below_diagonal(Session& session, const DeviceView& square, const DeviceView& tau, bool adjoint,
                          const DeviceView& c) {
  const Range rows{1, square.rows};
  if (rows.empty() || c.empty()) return;
  Reflectors::prepared(session, square.row_block(rows), tau.col_block({0, rows.size()}).transposed())
      .apply(session.main, adjoint, c.row_block(rows));
}

}  // namespace

DeviceView allocate_aligned(Session& session, Precision precision, Index rows, Index cols) {
  return session.allocate(precision, round_up(rows, aligned_rows), cols).row_block({0, rows});
}

Tridiagonal::Tridiagonal(Session& session, const DeviceView& a)
    : session_(session),
      a_(a),
      tau_(session.allocate(a.precision, 1, a.cols)),
      band_(reduce(session, a.triangle(Part::lower, Diagonal::real), tau_)) {}

void Tridiagonal::apply_q(const DeviceView& c) const { apply_below_diagonal(session_, a_, tau_, false, c); }

Bidiagonal::Bidiagonal(Session& session, const DeviceView& a)
    : session_(session), a_(a), tau_(session.allocate(a.precision, 2, a.cols)) {
  if (begins_with_qr(a.rows, a.cols)) {
    factor(session, qr_.emplace(session, a));
    a_ = allocate_aligned(session, a.precision, a.cols, a.cols);
    copy(session.main, a.block({0, a.cols}).triangle(Part::upper), a_);
  }
  band_ = reduce(session, a_, tau_);
}

void Bidiagonal::apply_q(bool adjoint, const DeviceView& c) const {
  if (qr_ && adjoint) qr_->q().apply(session_.main, true, c);
  Reflectors::prepared(session_, a_, tau_.row_block({0, 1}).transposed())
      .apply(session_.main, adjoint, c.row_block({0, a_.rows}));
  if (qr_ && !adjoint) qr_->q().apply(session_.main, false, c);
}

void Bidiagonal::apply_p(bool adjoint, const DeviceView& c) const {
  apply_below_diagonal(session_, a_.block({0, a_.cols}).adjoint(), tau_.row_block({1, 2}), adjoint, c);
}

}  // namespace hoist::gpu
