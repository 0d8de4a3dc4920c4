#include "gpu/schur/hessenberg.hpp"

#include "gpu/blas/elementwise.hpp"
#include "gpu/blas/multiply.hpp"
#include "gpu/lapack/inspect.hpp"
#include "gpu/lapack/qr.hpp"
#include "gpu/runtime/errors.hpp"
#include "gpu/spectral/panel_shares.hpp"

namespace hoist::gpu {
namespace {

// Makes as many reflectors as `tau` has rows, and applies them to the other columns of a square from both sides.
void reduce_panel(Stream& stream, const DeviceView& a, const DeviceView& tau, const DeviceView& underflow) {
  const Precision precision = a.precision;
  const PanelShares shares(stream, a, 2);
  const Scratch factors(stream, precision, round_up(a.rows, aligned_rows), 3 * panel_width);  // W, V and Z
  const Scratch sums(stream, precision, factors.rows, shares.slots + shares.strips);
  const Scratch dots(stream, precision, factors.cols, shares.groups);
  const Scratch columns(stream, precision, factors.rows, 2);
  const Scratch forms(stream, precision, shares.groups, 1);
  fill(stream, 0, 0, factors);
  fill(stream, 0, 0, sums.col_block({0, shares.slots}));
  shares.for_each_launch(tau.rows, [&](auto... phases) {
    stream.launch(
        {"hessenberg", "reduce_panel"}, precision, {shares.groups},
        {a, tau, factors, sums.memory, dots.memory, columns.memory, forms.memory, underflow.memory, phases...});
  });
  const Range rest{tau.rows, a.cols};
  multiply(stream, -1, factors.block({0, a.rows}, {0, 2 * panel_width}),
           factors.block(rest, {panel_width, factors.cols}).adjoint(), 1, a.col_block(rest));  // A -= W V' + V Z'
}

Range below_first(Range active) { return {active.begin + 1, active.end}; }
Range before_last(Range active) { return {active.begin, active.end - 1}; }

}  // namespace

void reduce_to_hessenberg(Session& session, const DeviceView& a, Range active, const DeviceView& tau) {
  Stream& stream = session.main;
  fill(stream, 0, 0, tau);
  if (active.size() < 2) return;
  const DeviceView underflow = session.allocate(real_of(a.precision), 1, 1);
  fill(stream, 0, 0, underflow);
  const Range columns = before_last(active);
  const Reflectors q(session, a.block(below_first(active), columns), tau.row_block(columns), panel_width);
  for_each_range(columns, panel_width, [&](Range panel) {
    reduce_panel(stream, a.block({panel.begin, active.end}), tau.row_block(panel), underflow);
    const Range block{panel.begin - active.begin, panel.end - active.begin};
    q.prepare(stream, block);
    q.apply(stream, block, true, a.block({0, panel.begin}, below_first(active)).adjoint());  // the rows above, times Q
    q.apply(stream, block, true, a.block(below_first(active), {active.end, a.cols}));
  });
  if (read_reals(session, underflow).front() != 0) throw Declined(Declined::Cause::graded);
}

void form_hessenberg_q(Session& session, const DeviceView& a, Range active, const DeviceView& tau,
                       const DeviceView& q) {
  fill(session.main, 0, 1, q);
  if (active.size() < 2) return;
  const Range columns = before_last(active);
  Reflectors::prepared(session, a.block(below_first(active), columns), tau.row_block(columns))
      .form(session.main, q.block(below_first(active)));
}

}  // namespace hoist::gpu
