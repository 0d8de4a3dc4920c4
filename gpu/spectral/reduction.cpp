#include "gpu/spectral/reduction.hpp"

#include "gpu/blas/elementwise.hpp"
#include "gpu/blas/multiply.hpp"
#include "gpu/blas/packing.hpp"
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
void reduce(Session& session, const DeviceView& a, const DeviceView& tau, const Band& band) {
  const Index reflectors = tau.rows * tau.cols - 1;
  const DeviceView in_turn = DeviceView::column_major(tau.memory, tau.precision, reflectors, 1, reflectors);
  for_each_range({0, a.cols}, panel_width, [&](Range panel) {
    reduce_panel(session.main, a.block({panel.begin, a.rows}, {panel.begin, a.cols}),
                 in_turn.row_block({tau.rows * panel.begin, std::min(tau.rows * panel.end, reflectors)}),
                 band.row_block({2 * panel.begin, band.rows}));
  });
}

Band band_for(Session& session, const DeviceView& a) {
  const Band band = session.allocate(real_of(a.precision), 2 * a.cols, 1);
  fill(session.main, 0, 0, band);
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

TwoStages::TwoStages(Session& session, const DeviceView& a, const Band& band)
    : session_(session), first_(session, a), second_(chase_band(session, a.block({0, a.cols}), band)) {}

bool TwoStages::pay_for(const Session& session, const DeviceView& a) {
  const Tuning& tuning = session.main.tuning(a.precision);
  // One stage reads a general matrix four times as often.
  const Index size = a.part == Part::all ? a.cols * 3 / 2 : a.cols;
  const Index packed = packed_bytes(session.main, a, tuning.gemm);
  const Index bytes = a.bytes();
  return tuning.two_stage_size > 0 && size >= tuning.two_stage_size && a.cols > band_width(tuning, a.precision) &&
         session.has_room({packed, packed, bytes, bytes, bytes, bytes, bytes, bytes});
}

void TwoStages::apply(const Qr& first, const ChasedReflectors& second, bool adjoint, const DeviceView& c) const {
  Stream& stream = session_.main;
  if (c.empty()) return;
  if (!adjoint) second.apply(stream, false, c);
  Reflectors::prepared(session_, first.matrix(), first.q().tau())
      .apply(stream, adjoint, c.row_block({c.rows - first.matrix().rows, c.rows}));
  if (adjoint) second.apply(stream, true, c);
}

Tridiagonal::Tridiagonal(Session& session, const DeviceView& a, Stages stages)
    : session_(session), a_(a), tau_(session.allocate(a.precision, 1, a.cols)), band_(band_for(session, a)) {
  const DeviceView lower = a.triangle(Part::lower, Diagonal::real);
  if (stages == Stages::fastest && TwoStages::pay_for(session, lower)) {
    two_stages_.emplace(session, lower, band_);
  } else {
    reduce(session, lower, tau_, band_);
  }
}

void Tridiagonal::apply_q(const DeviceView& c) const {
  two_stages_ ? two_stages_->apply_q(false, c) : apply_below_diagonal(session_, a_, tau_, false, c);
}

Bidiagonal::Bidiagonal(Session& session, const DeviceView& a, Stages stages)
    : session_(session), a_(a), tau_(session.allocate(a.precision, 2, a.cols)), band_(band_for(session, a)) {
  if (begins_with_qr(a.rows, a.cols)) {
    factor(session, qr_.emplace(session, a));
    a_ = allocate_aligned(session, a.precision, a.cols, a.cols);
    copy(session.main, a.block({0, a.cols}).triangle(Part::upper), a_);
  }
  if (stages == Stages::fastest && TwoStages::pay_for(session, a_)) {
    two_stages_.emplace(session, a_, band_);
  } else {
    reduce(session, a_, tau_, band_);
  }
}

void Bidiagonal::apply_q(bool adjoint, const DeviceView& c) const {
  if (qr_ && adjoint) qr_->q().apply(session_.main, true, c);
  const DeviceView top = c.row_block({0, a_.rows});
  two_stages_
      ? two_stages_->apply_q(adjoint, top)
      : Reflectors::prepared(session_, a_, tau_.row_block({0, 1}).transposed()).apply(session_.main, adjoint, top);
  if (qr_ && !adjoint) qr_->q().apply(session_.main, false, c);
}

void Bidiagonal::apply_p(bool adjoint, const DeviceView& c) const {
  if (two_stages_) return two_stages_->apply_p(adjoint, c);
  apply_below_diagonal(session_, a_.block({0, a_.cols}).adjoint(), tau_.row_block({1, 2}), adjoint, c);
}

}  // namespace hoist::gpu
