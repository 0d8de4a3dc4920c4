#include "gpu/lapack/symmetric_pivoting.hpp"

#include <numeric>

#include "gpu/blas/multiply.hpp"
#include "gpu/lapack/triangle.hpp"

namespace hoist::gpu {
namespace {

constexpr const char* program = "symmetric_pivoting";
constexpr Precision word = Precision::s;  // for scratch that holds 32-bit integers

// What the host reads of the kernels' State.
struct State {
  std::int32_t step;
  std::array<std::int32_t, 4> private_to_kernels;
  std::int32_t stop;
  std::array<std::int32_t, 2> padding;
};

Index groups_for(const Stream& stream, Precision precision, Index items) {
  return ceil_div(items, stream.tuning(precision).group_size);
}

DeviceView mirror_of(const DeviceView& v, Rest rest) { return v.transposed().conjugated(rest == Rest::hermitian); }

DeviceView column_major_copy(Session& session, const DeviceView& lower) {
  const DeviceView copied = session.allocate(lower.precision, lower.rows, lower.cols).like(lower);
  copy(session.main, lower, copied);
  return copied;
}

// A -= L W' after a panel, with the rows and columns that are left in their new order.
void update_rest(Stream& stream, const DeviceView& a, const DeviceView& l, const DeviceView& w, cl::Buffer* rows,
                 cl::Buffer* positions) {
  const Range rest{l.cols, a.rows};
  stream.launch({program, "move_displaced"}, a.precision, {groups_for(stream, a.precision, rest.size()), l.cols},
                {a, positions, rows, l.cols});
  const Scratch ordered_l(stream, a.precision, l.rows, l.cols);
  const Scratch ordered_w(stream, a.precision, w.rows, w.cols);
  gather(stream, 1, l, rows, nullptr, ordered_l);
  gather(stream, 1, w, rows, nullptr, ordered_w);
  multiply(stream, -1, ordered_l.row_block(rest), mirror_of(ordered_w.row_block(rest), a.rest), 1,
           a.block(rest).triangle(Part::lower, a.diagonal));
}

// The factors replace a lower triangle. A panel may end early, so the host waits for each.
SymmetricPivots factor_in_panels(Session& session, const DeviceView& factors, bool is_cholesky, Argument option) {
  Stream& stream = session.main;
  const Precision precision = factors.precision;
  const Index n = factors.rows;
  const Index width = cholesky_width(stream.tuning(precision));
  const Index concurrent = stream.concurrent_groups(precision);
  const Index most_groups = concurrent > 1 ? concurrent : stream.device().compute_units;
  const DeviceView whole = column_major_copy(session, factors);
  const DeviceView pivots = session.allocate(word, n, 1);
  const DeviceView states = session.allocate(word, 3 * sizeof(State) / size_of(word), 1);
  const Scratch candidates(stream, real_of(precision), 8, most_groups);
  const Scratch work(stream, precision, n, 2 * width + 3);
  const Scratch positions(stream, word, n, 1);
  const Scratch rows(stream, word, n, 1);
  SymmetricPivots result;
  Index done = 0;
  for (bool is_over = false; !is_over;) {
    const DeviceView a = whole.block({done, n});
    const Index groups = std::min(ceil_div(a.rows, width), most_groups);
    const Range phases{0, (is_cholesky ? 1 : 2) * width + 1};
    for_each_range(phases, concurrent > 1 || groups == 1 ? phases.size() : 1, [&](Range some) {
      stream.launch({program, is_cholesky ? "semidefinite_panel" : "indefinite_panel"}, precision, {groups},
                    {option, a, factors.block({done, n}), work, positions.memory, rows.memory, candidates.memory,
                     states.memory, pivots.memory, done, some.begin, some.end - 1, ControlWords{concurrent > 1}});
    });
    State state{};
    session.read(states, std::span(&state, 1));
    if (result.stop == 0 && state.stop > 0) result.stop = done + state.stop;
    done += state.step;
    is_over = done == n || (is_cholesky && result.stop > 0);
    const auto columns_from = [&](Index first) { return work.block({0, a.rows}, {first, first + state.step}); };
    if (!is_over)
      update_rest(stream, a, columns_from(0), columns_from(is_cholesky ? 0 : width), rows.memory, positions.memory);
  }
  result.swaps.resize(done);
  session.read(pivots, std::span(result.swaps));
  return result;
}

std::vector<std::int32_t> first_rows_of_blocks(const Swaps& swaps) {
  std::vector<std::int32_t> begins(swaps.size());
  for (std::size_t k = 0; k < swaps.size(); ++k) begins[k] = swaps[k] < 0 && (k == 0 || begins[k - 1] == 0) ? 1 : 0;
  return begins;
}

// Returns which rows begin a block.
DeviceView apply_later_swaps(Session& session, const DeviceView& l, const Swaps& swaps) {
  const std::vector<std::int32_t> begins = first_rows_of_blocks(swaps);
  const DeviceView begins_block = session.write(std::span(begins));
  session.main.launch({program, "apply_later_swaps"}, l.precision,
                      {groups_for(session.main, l.precision, std::ssize(swaps))},
                      {l, session.write(std::span(swaps)).memory, begins_block.memory, std::ssize(swaps)});
  return begins_block;
}

}  // namespace

SymmetricPivots factor_indefinite(Session& session, const DeviceView& a) {
  return factor_in_panels(session, as_lower(a), false, a.part == Part::upper);
}

SymmetricPivots factor_semidefinite(Session& session, const DeviceView& a, double tolerance) {
  SymmetricPivots pivots = factor_in_panels(session, a, true, Scalar(tolerance));
  apply_later_swaps(session, a, pivots.swaps);
  return pivots;
}

std::vector<std::int32_t> order_after(const Swaps& swaps, Index rows) {
  std::vector<std::int32_t> order(rows);
  std::ranges::iota(order, 0);
  const std::vector<std::int32_t> begins = first_rows_of_blocks(swaps);
  for (std::size_t k = 0; k < swaps.size(); ++k) {
    if (begins[k] == 0) std::swap(order[k], order[std::abs(swaps[k]) - 1]);
  }
  return order;
}

IndefiniteFactors::IndefiniteFactors(Session& session, const DeviceView& factors, const Swaps& swaps)
    : session_(session),
      is_reversed_(factors.part == Part::upper),
      factors_(column_major_copy(session, as_lower(factors))),
      begins_block_(apply_later_swaps(session, factors_, swaps)),
      below_(session.allocate(factors.precision, factors.rows, 1)),
      order_(session, order_after(swaps, factors.rows)),
      inverse_order_(order_.inverse()) {
  session.main.launch({program, "take_blocks"}, factors.precision,
                      {groups_for(session.main, factors.precision, factors.rows)},
                      {factors_, begins_block_.memory, below_.memory});
}

void IndefiniteFactors::divide(const DeviceView& b) const {
  session_.main.launch({program, "divide_by_blocks"}, b.precision,
                       {groups_for(session_.main, b.precision, b.rows * b.cols)},
                       {factors_, begins_block_.memory, below_.memory, b});
}

void IndefiniteFactors::solve(const DeviceView& b) const {
  const DeviceView x = is_reversed_ ? b.rows_reversed() : b;
  order_.apply(x);
  gpu::solve(session_.main, l(), x);
  divide(x);
  gpu::solve(session_.main, mirror_of(l(), factors_.rest), x);
  inverse_order_.apply(x);
}

// As a product, since one triangle of the solutions for the identity would have a large residual.
void IndefiniteFactors::invert(const DeviceView& x) const {
  Stream& stream = session_.main;
  const Scratch inverse(stream, x.precision, x.rows, x.cols);
  const Scratch divided(stream, x.precision, x.rows, x.cols);
  invert_lower(stream, l(), inverse);
  copy(stream, inverse, divided);
  divide(divided);
  multiply(stream, 1, mirror_of(inverse.triangle(Part::lower), factors_.rest), divided, 0,
           factors_.triangle(Part::lower, factors_.diagonal));
  gather(stream, 1, factors_, inverse_order_.indices(), inverse_order_.indices(), as_lower(x));
}

}  // namespace hoist::gpu
