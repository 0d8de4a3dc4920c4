#include "gpu/lapack/qr.hpp"

#include "gpu/blas/elementwise.hpp"
#include "gpu/blas/multiply.hpp"
#include "gpu/blas/solve.hpp"

namespace hoist::gpu {
namespace {

// C = (I - V inverse(S) V') C
void reflect(Stream& stream, const DeviceView& v, const DeviceView& s, const DeviceView& c) {
  const Index most_columns = std::max<Index>(stream.scratch_limit() / (v.cols * size_of(c.precision)), 1);
  for_each_range({0, c.cols}, most_columns, [&](Range columns) {
    const Scratch w(stream, c.precision, v.cols, columns.size());
    multiply_promptly(stream, 1, v.adjoint(), c.col_block(columns), 0, w);
    solve(stream, s, w);
    multiply_promptly(stream, -1, v, w, 1, c.col_block(columns));
  });
}

}  // namespace

Reflectors::Reflectors(Session& session, const DeviceView& vectors, const DeviceView& tau, Index width)
    : v_(vectors.col_block({0, tau.rows}).triangle(Part::lower, Diagonal::unit)),
      tau_(tau),
      s_(session.allocate(tau.precision, width > 0 ? width : block_width(session.main, tau.precision, tau.rows),
                          tau.rows)) {}

Reflectors Reflectors::prepared(Session& session, const DeviceView& vectors, const DeviceView& tau) {
  const Reflectors q(session, vectors, tau);
  for_each_range({0, tau.rows}, q.s_.rows, [&](Range block) { q.prepare(session.main, block); });
  return q;
}

void Reflectors::prepare(Stream& stream, Range block) const {
  multiply_promptly(stream, 1, vectors(block).adjoint(), vectors(block), 0, triangle(block));
  stream.launch({"qr", "invert_tau"}, s_.precision, {ceil_div(block.size(), stream.tuning(s_.precision).group_size)},
                {tau_.row_block(block), triangle(block)});
}

void Reflectors::apply(Stream& stream, Range blocks, bool adjoint, const DeviceView& c) const {
  const Index count = ceil_div(blocks.size(), s_.rows);
  for (Index i = 0; i < count; ++i) {
    const Index begin = blocks.begin + (adjoint ? i : count - 1 - i) * s_.rows;
    const Range block{begin, std::min(begin + s_.rows, blocks.end)};
    reflect(stream, vectors(block), adjoint ? triangle(block).adjoint() : triangle(block),
            c.row_block({begin, c.rows}));
  }
}

void Reflectors::form(Stream& stream, const DeviceView& q) const {
  fill(stream, 0, 1, q.general());
  // From the last block back, the columns left of a block are still those of the identity, which it leaves alone.
  for (Index begin = round_up(v_.cols, s_.rows) - s_.rows; begin >= 0; begin -= s_.rows) {
    apply(stream, {begin, std::min(begin + s_.rows, v_.cols)}, false, q.col_block({begin, q.cols}));
  }
}

Qr::Qr(Session& session, const DeviceView& a, Index width)
    : Factorization(a), q_(session, a, session.allocate(a.precision, steps(), 1), width) {}

Index Qr::units_needed(const Stream& stream, Range block) const {
  return std::max<Index>(ceil_div(a_.rows - block.begin, qr_rows(stream.tuning(a_.precision), a_.precision)), 32);
}

void Qr::factor_block(Stream& stream, Range block) {
  const Tuning& tuning = stream.tuning(a_.precision);
  const Index width = qr_width(tuning);
  for_each_range(block, width, [&](Range panel) {
    const Range rows{panel.begin, a_.rows};
    const DeviceView a = a_.block(rows, panel);
    const Scratch s(stream, a.precision, panel.size(), panel.size());
    launch_panel(stream, a, qr_rows(tuning, a.precision), [&](Grid grid, auto... steps) {
      stream.launch({"qr", "qr_panel"}, a.precision, grid, {a, q_.tau().row_block(panel), s, steps...});
    });
    reflect(stream, q_.vectors(panel), s.triangle(Part::upper).adjoint(), a_.block(rows, {panel.end, block.end}));
  });
  q_.prepare(stream, block);
}

void Qr::apply(Stream& stream, Range factored, Range columns) {
  q_.apply(stream, factored, true, a_.col_block(columns));
}

}  // namespace hoist::gpu
