// A product in two phases, which keep the device and both directions of the bus busy from start to end:
//
//   1. A goes up in panels along k. With each comes the matching part of B's leading columns, so that the device can
//      add to the leading columns of C long before it has all of A.
//   2. The other columns flow through in strips, against the A that is now packed, while C comes down.
//
// A triangle of C needs only some rows of A for its leading columns. The other rows go up with the strips.
// If A and B do not fit on the device, all columns are leading ones, and the panels pass through a few slots.

#include <cmath>

#include "gpu/blas/emulation.hpp"
#include "gpu/blas/multiply.hpp"
#include "gpu/jobs/blas_jobs.hpp"
#include "gpu/jobs/strips.hpp"
#include "gpu/runtime/errors.hpp"

namespace hoist::gpu {
namespace {

constexpr Index strip_count = 16;
constexpr Index passing_slots = 3;
constexpr Index panel_unit = 256;

// Two things that run side by side take as long as the longer, and somewhat more if they are close, since either may
// stumble. This also keeps the best plan away from the edges, where an error in the measured speeds would matter.
double overlapped(double a, double b) { return std::pow(std::pow(a, 8) + std::pow(b, 8), 1.0 / 8); }

// The number of leading strips with which the two phases take least time, measured in bytes over the bus.
Index best_lead(const Product& p, std::span<const Range> strips, double flops_per_byte) {
  constexpr double both_ways_overlap = 0.3;  // host memory cannot feed both directions at full speed
  const double compute = p.flops() / flops_per_byte;
  const double down = p.c.stored_bytes();
  // What a fraction of the columns holds of C, and what must go up for it.
  const auto share = [&](double columns) { return p.c.triangular() ? columns * columns : columns; };
  const auto needed = [&](double columns) {
    return (p.c.triangular() ? columns : 1) * p.a.stored_bytes() + columns * p.bytes_of_b() +
           (p.beta == 0.0 ? 0 : share(columns) * down);
  };

  const auto two_phases = [&](double lead) {
    const double up = needed(1) - needed(lead);
    return overlapped(needed(lead), share(lead) * compute) +
           overlapped((1 - share(lead)) * compute, up + down - both_ways_overlap * std::min(up, down));
  };

  std::pair best{two_phases(1), std::ssize(strips)};
  double after_waiting = 0;  // the device may have to wait for any strip, and then has all the later ones to do
  for (Index count = std::ssize(strips) - 1; count >= 0; --count) {
    const Range steps = p.columns_at(strips[count]);
    const double lead = static_cast<double>(steps.begin) / p.c.cols;
    after_waiting =
        std::max(after_waiting, needed(static_cast<double>(steps.end) / p.c.cols) + (1 - share(lead)) * compute);
    best = std::min(best, {std::max(two_phases(lead), after_waiting), count});
  }
  return best.second;
}

// A panel takes `depth` adjacent entries from each column, and short runs copy slowly.
Index least_depth(Precision precision) { return std::max(efficient_run(precision), accurate_depth(precision)); }

Index panel_depth(const Product& p) {
  constexpr Index smallest_bytes = 4 << 20;
  const Index deep_enough = smallest_bytes / ((p.c.rows + p.c.cols) * size_of(p.c.precision));
  return round_up(std::max(std::clamp<Index>(p.a.cols / 16, least_depth(p.c.precision), 2048),
                           std::min<Index>(deep_enough, 1 << 16)),
                  panel_unit);
}

// Emulation converts its operands and its result for each product, so it gains only on deep panels and wide strips.
// Those overlap less of the transfers, which a call that waits for the bus cannot afford.
struct EmulatedSteps {
  EmulatedSteps(const Stream& stream, const Product& p) {
    const Tuning& tuning = stream.tuning(p.c.precision);
    const double one_way = std::max(p.a.stored_bytes() + p.bytes_of_b(), p.c.stored_bytes());
    const bool is_forced = tuning.emulation_costs == EmulationCosts{};
    if (!is_forced && p.flops() < 1.25 * tuning.flops_per_byte * one_way) return;
    const Index size = std::min<Index>(round_up(std::max(p.a.cols, p.c.cols) / 4, panel_unit), 8192);
    const auto plan =
        plan_emulation(stream, p.c.precision, {p.c.rows, std::min(p.c.cols, size), std::min(p.a.cols, size)});
    if (plan) least_size = size, speed_up = plan->speed_up;
  }

  Index least_size = 0;
  double speed_up = 1;
};

class ProductJob {
 public:
  ProductJob(Session& session, const Product& product) : session_(session), p_(product) {
    // Panels of a lower triangle hold all that the panels so far mirror.
    if (p_.a.mirrored() && p_.a.part == Part::upper) p_.a = p_.a.transposed().conjugated(p_.a.rest == Rest::hermitian);
    plan();
    allocate();
  }

  void run(Index* columns_written) {
    if (p_.beta == 0.0) session_.expect_fresh(p_.c);
    if (p_.beta != 0.0) c_arrival_ = session_.upload(p_.c.col_block(lead_), c_.col_block(lead_));
    for (Index panel = 0; panel < std::min(slots_, std::ssize(panels_)); ++panel) upload_panel(panel, nullptr);
    std::vector<HostAndDevice> inputs;
    if (p_.c.triangular()) inputs.push_back({p_.a.transposed(), a_.transposed()});
    if (!b_is_shared_) inputs.push_back({p_.b, b_});
    if (p_.beta != 0.0) inputs.push_back({p_.c, c_});
    Strips strips(session_, strips_, inputs);

    session_.await(session_.main, c_arrival_);
    for (Index panel = 0; panel < std::ssize(panels_); ++panel) add_panel(panel);
    const ColumnOrder order = p_.runs_backwards() ? ColumnOrder::last_to_first : ColumnOrder::first_to_last;
    session_.download(c_.col_block(lead_), p_.c.col_block(lead_), session_.main.mark(), columns_written, order);
    strips.run([&](Stream& stream, Range cols) { do_strip(stream, cols); }, {p_.c, c_}, columns_written, order);
  }

 private:
  Index bytes_of_b(Index depth) const { return b_is_shared_ ? 0 : depth * p_.b.cols * size_of(p_.c.precision); }
  DeviceView shape_of_a() const { return DeviceView::column_major(nullptr, p_.c.precision, p_.a.rows, p_.a.cols, 1); }
  Index bytes_of_packed_a() const { return packed_bytes(session_.main, shape_of_a(), form_); }

  void plan() {
    const Index k = p_.a.cols;
    depth_ = std::max(panel_depth(p_), emulated_.least_size);
    strips_ = cut_into_strips(p_.c.cols, width_);
    if (p_.runs_backwards()) std::ranges::reverse(strips_);
    const double flops_per_byte = emulated_.speed_up * session_.main.tuning(p_.c.precision).flops_per_byte;
    strips_.erase(strips_.begin(), strips_.begin() + best_lead(p_, strips_, flops_per_byte));
    const Index packed = strips_.empty() ? 0 : bytes_of_packed_a();
    resident_ = (packed > 0 || p_.a.mirrored()) &&
                session_.has_room({p_.a.bytes(), bytes_of_b(k), p_.c.bytes(), packed, p_.both_ways ? packed : 0});
    if (!resident_) {
      strips_.clear();
      if (p_.a.mirrored()) throw OutOfMemory();
      const auto fits = [&] {
        const Index held = std::min(passing_slots * depth_, k);
        return session_.has_room({p_.a.col_block({0, held}).bytes(), bytes_of_b(held), p_.c.bytes()});
      };
      const Index shallowest = round_up(accurate_depth(p_.c.precision), panel_unit);
      for (; !fits(); depth_ = std::max(round_up(depth_ / 2, panel_unit), shallowest)) {
        if (depth_ == shallowest) throw OutOfMemory();
      }
      resident_ = k <= passing_slots * depth_;
    }
    lead_ = p_.columns_at({0, strips_.empty() ? p_.c.cols : p_.columns_at(strips_.front()).begin});
    // The device is idle until the first panel has arrived, so the first ones are short. With k = 0 one scales C.
    const Index first_depth = std::min(std::max(round_up(depth_ / 4, panel_unit), least_depth(p_.c.precision)), depth_);
    for (Index end = 0; end < k || panels_.empty(); end = panels_.back().end) {
      panels_.push_back({end, std::min(end + std::clamp(end, first_depth, depth_), k)});
    }
    slots_ = resident_ ? std::ssize(panels_) : passing_slots;
  }

  void allocate() {
    const Range held{0, resident_ ? p_.a.cols : slots_ * depth_};
    c_ = session_.allocate_like(p_.c);
    a_ = session_.allocate_like(p_.a.col_block(held));
    b_ = b_is_shared_ ? a_.transposed().like(p_.b) : session_.allocate_like(p_.b.row_block(held));
    if (strips_.empty()) return;
    for (int term = 0; term < (p_.both_ways ? 2 : 1); ++term) {
      const DeviceView memory = session_.allocate(Precision::d, bytes_of_packed_a() / size_of(Precision::d), 1);
      packed_.push_back(packed_in(session_.main, memory.memory, term == 0 ? a_ : p_.image(b_), form_));
    }
  }

  Range slot_of(Index panel) const {
    const Index begin = resident_ ? panels_[panel].begin : panel % slots_ * depth_;
    return {begin, begin + panels_[panel].size()};
  }

  void upload_panel(Index panel, const Event& slot_is_free) {
    const Range rows = p_.c.stored_rows(lead_);
    Upload last = session_.upload(p_.a.block(rows, panels_[panel]), a_.block(rows, slot_of(panel)), slot_is_free);
    if (!b_is_shared_ && !lead_.empty()) {
      last = session_.upload(p_.b.block(panels_[panel], lead_), b_.block(slot_of(panel), lead_), slot_is_free);
    }
    arrivals_.push_back(last);
  }

  void add_panel(Index panel) {
    Stream& stream = session_.main;
    const Range depth = panels_[panel];
    session_.await(stream, arrivals_[panel]);
    for (const Packed& whole : packed_) pack(stream, packed_block(stream, whole, p_.c.stored_rows(lead_), depth));
    update(stream, depth, a_.col_block(slot_of(panel)).like(p_.a.col_block(depth)), b_.row_block(slot_of(panel)),
           panel == 0 ? p_.beta : 1, lead_);
    const Event done = stream.mark();  // which also sends the work off
    if (panel + slots_ < std::ssize(panels_)) upload_panel(panel + slots_, done);
  }

  void do_strip(Stream& stream, Range cols) {
    if (p_.c.triangular()) {
      stream.wait(rows_packed_);
      for (Packed& whole : packed_) {
        if (whole.traits().fallback) copy_range_flag(stream, whole, session_.allocate(p_.c.precision, 1, 1).memory);
        pack(stream, packed_block(stream, whole, cols, {0, p_.a.cols}));
      }
      rows_packed_ = stream.mark();
    }
    update(stream, {0, p_.a.cols}, a_, b_, p_.beta, cols);
  }

  // C(:, cols) = alpha A B(:, cols) + beta C(:, cols), where A and B are the parts for `depth`.
  void update(Stream& stream, Range depth, const DeviceView& a, const DeviceView& b, Scalar beta, Range cols) {
    const Range rows = p_.c.stored_rows(cols);
    const auto add_term = [&](std::size_t term, Scalar alpha, const DeviceView& left, const DeviceView& right,
                              Scalar old_factor) {
      if (packed_.empty()) return multiply(stream, alpha, left, right, old_factor, c_);
      multiply(stream, alpha, packed_block(stream, packed_[term], rows, depth), right.col_block(cols), old_factor,
               c_.block(rows, cols));
    };
    add_term(0, p_.alpha, a, b, beta);
    if (p_.both_ways) add_term(1, p_.image_alpha(), p_.image(b), p_.image(a), 1);
  }

  Session& session_;
  Product p_;
  const bool b_is_shared_ = p_.b_is_a_transposed();
  const EmulatedSteps emulated_{session_.main, p_};
  const Index width_ =
      std::max({strip_width(p_.c, strip_count), emulated_.least_size, b_is_shared_ ? 0 : narrowest_strip(p_.b),
                p_.c.triangular() ? narrowest_strip(p_.a.transposed()) : 0});
  const GemmForm form_ = best_form(session_.main, shape_of_a(), width_);
  Range lead_;
  std::vector<Range> strips_;  // the other columns, in order
  Index depth_ = 0;
  std::vector<Range> panels_;
  bool resident_ = false;  // all of A and B stay on the device
  Index slots_ = 0;
  DeviceView a_;
  DeviceView b_;
  DeviceView c_;
  std::vector<Packed> packed_;  // the left operand of each term, if there is a second phase
  Event rows_packed_;           // by the latest strip
  Upload c_arrival_;
  std::vector<Upload> arrivals_;
};

}  // namespace

void run_job(Session& session, const Product& product, Index* columns_written) {
  // With the operands' own limit (Session::refuse_non_finite), whatever is then flushed is less than a rounding error.
  const auto is_tiny = [](Scalar factor) { return factor != 0.0 && std::abs(factor) < 0x1p-20; };
  if (!session.main.device().supports(product.c.precision) && (is_tiny(product.alpha) || is_tiny(product.beta)))
    throw Declined(Declined::Cause::non_finite);
  ProductJob(session, product).run(columns_written);
}

}  // namespace hoist::gpu
