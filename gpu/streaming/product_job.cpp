// A product in two phases, which keep the device and both directions of the bus busy from start to end:
//
//   1. A goes up in panels along k. With each comes the matching part of B's leading columns, so that the device can
//      add to the leading columns of C long before it has all of A.
//   2. The other columns flow through in strips, against the A that is now packed, while C comes down.
//
// If A and B do not fit on the device, all columns are leading ones, and the panels pass through a few slots.

#include <cmath>

#include "gpu/blas/multiply.hpp"
#include "gpu/runtime/errors.hpp"
#include "gpu/streaming/blas_jobs.hpp"
#include "gpu/streaming/strips.hpp"

namespace hoist::gpu {
namespace {

constexpr Index strip_count = 16;
constexpr Index passing_slots = 3;

// The share of a matrix's stored entries that lies in the first `fraction` of its columns.
double share_of(Part part, double fraction) {
  if (part == Part::all) return fraction;
  return part == Part::upper ? fraction * fraction : 1 - (1 - fraction) * (1 - fraction);
}

// Two things that run side by side take as long as the longer, and somewhat more if they are close, since either may
// stumble. This also keeps the best plan away from the edges, where an error in the measured speeds would matter.
double overlapped(double a, double b) { return std::pow(std::pow(a, 8) + std::pow(b, 8), 1.0 / 8); }

// The number of leading columns with which the two phases take least time, measured in bytes over the bus.
Index best_lead(const Product& p, Index width, double flops_per_byte) {
  constexpr double both_ways_overlap = 0.3;  // host memory cannot feed both directions at full speed
  const double compute = p.flops() / flops_per_byte;
  const double b = p.bytes_of_b();
  const double first_up = p.a.stored_bytes() + (p.both_ways ? b : 0);
  const double down = p.c.stored_bytes();
  const double column_up = (p.both_ways ? 0 : b) + (p.beta == 0.0 ? 0 : down);

  const auto time = [&](Index lead) {
    const double share = share_of(p.c.part, static_cast<double>(lead) / p.c.cols);
    const double up = (1 - share) * column_up;
    return overlapped(first_up + share * column_up, share * compute) +
           overlapped((1 - share) * compute, up + down - both_ways_overlap * std::min(up, down));
  };
  Index best = 0;
  for_each_range({0, p.c.cols}, width, [&](Range strip) {
    if (time(strip.end) < time(best)) best = strip.end;
  });
  return best;
}

// A panel may be one run from each column. Besides, C is rounded after each panel, and with shallower ones single
// precision would lose its lead in accuracy over OpenBLAS.
Index panel_depth(const Product& p) {
  constexpr Index unit = 256;
  constexpr Index smallest_bytes = 4 << 20;
  const Index deep_enough = smallest_bytes / ((p.c.rows + p.c.cols) * size_of(p.c.precision));
  return round_up(std::max(std::clamp<Index>(p.a.cols / 16, efficient_run(p.c.precision), 2048),
                           std::min<Index>(deep_enough, 1 << 16)),
                  unit);
}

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
    const Range lead{0, lead_};
    if (p_.beta != 0.0) c_arrival_ = session_.upload(p_.c.col_block(lead), c_.col_block(lead));
    for (Index panel = 0; panel < std::min(slots_, std::ssize(panels_)); ++panel) upload_panel(panel, nullptr);
    std::vector<Mirrored> inputs;
    if (!b_is_shared_ && !p_.both_ways) inputs.push_back({p_.b, b_});
    if (p_.beta != 0.0) inputs.push_back({p_.c, c_});
    Strips strips(session_, {lead_, p_.c.cols}, width_, inputs);

    session_.main.wait(session_.arrival(c_arrival_));
    for (Index panel = 0; panel < std::ssize(panels_); ++panel) add_panel(panel);
    session_.download(c_.col_block(lead), p_.c.col_block(lead), session_.main.mark(), columns_written);
    strips.run(
        [&](Stream& stream, Range cols) {
          update(stream, {0, p_.a.cols}, a_, b_, p_.beta, cols);
        },
        {p_.c, c_}, columns_written);
  }

 private:
  Index bytes_of_b(Index depth) const { return b_is_shared_ ? 0 : depth * p_.b.cols * size_of(p_.c.precision); }
  DeviceView shape_of_a() const { return DeviceView::column_major(nullptr, p_.c.precision, p_.a.rows, p_.a.cols, 1); }
  Index bytes_of_packed_a() const { return packed_bytes(session_.main, shape_of_a(), form_); }

  void plan() {
    const Index k = p_.a.cols;
    depth_ = panel_depth(p_);
    lead_ = best_lead(p_, width_, session_.main.tuning(p_.c.precision).flops_per_byte);
    const Index packed = lead_ < p_.c.cols ? bytes_of_packed_a() : 0;
    resident_ = (packed > 0 || p_.a.mirrored()) &&
                session_.has_room({p_.a.bytes(), bytes_of_b(k), p_.c.bytes(), packed, p_.both_ways ? packed : 0});
    if (!resident_) {
      lead_ = p_.c.cols;
      if (p_.a.mirrored()) throw OutOfMemory();
      const auto fits = [&] {
        const Index held = std::min(passing_slots * depth_, k);
        return session_.has_room({p_.a.col_block({0, held}).bytes(), bytes_of_b(held), p_.c.bytes()});
      };
      for (; !fits(); depth_ = round_up(depth_ / 2, 256)) {
        if (depth_ == 256) throw OutOfMemory();
      }
      resident_ = k <= passing_slots * depth_;
    }
    // The device is idle until the first panel has arrived, so the first ones are short. With k = 0 one scales C.
    const Index first_depth = std::min(std::max(round_up(depth_ / 4, 256), efficient_run(p_.c.precision)), depth_);
    for (Index end = 0; end < k || panels_.empty(); end = panels_.back().end) {
      panels_.push_back({end, std::min(end + std::clamp(end, first_depth, depth_), k)});
    }
    slots_ = resident_ ? std::ssize(panels_) : passing_slots;
  }

  void allocate() {
    const Range held{0, resident_ ? p_.a.cols : slots_ * depth_};
    c_ = session_.mirror(p_.c);
    a_ = session_.mirror(p_.a.col_block(held));
    b_ = b_is_shared_ ? a_.transposed().like(p_.b) : session_.mirror(p_.b.row_block(held));
    if (lead_ == p_.c.cols) return;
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
    Upload last = session_.upload(p_.a.col_block(panels_[panel]), a_.col_block(slot_of(panel)), slot_is_free);
    const Range cols{0, p_.both_ways ? p_.b.cols : lead_};
    if (!b_is_shared_ && !cols.empty()) {
      last = session_.upload(p_.b.block(panels_[panel], cols), b_.block(slot_of(panel), cols), slot_is_free);
    }
    arrivals_.push_back(last);
  }

  void add_panel(Index panel) {
    Stream& stream = session_.main;
    const Range depth = panels_[panel];
    stream.wait(session_.arrival(arrivals_[panel]));
    for (const Packed& whole : packed_) pack(stream, depth_range(stream, whole, depth));
    update(stream, depth, a_.col_block(slot_of(panel)).like(p_.a.col_block(depth)), b_.row_block(slot_of(panel)),
           panel == 0 ? p_.beta : 1, {0, lead_});
    const Event done = stream.mark();  // which also sends the work off
    if (panel + slots_ < std::ssize(panels_)) upload_panel(panel + slots_, done);
  }

  // C(:, cols) = alpha A B(:, cols) + beta C(:, cols), where A and B are the parts for `depth`.
  void update(Stream& stream, Range depth, const DeviceView& a, const DeviceView& b, Scalar beta, Range cols) {
    const auto add_term = [&](std::size_t term, Scalar alpha, const DeviceView& left, const DeviceView& right,
                              Scalar old_factor) {
      if (packed_.empty()) return multiply(stream, alpha, left, right.col_block(cols), old_factor, c_.col_block(cols));
      multiply(stream, alpha, depth_range(stream, packed_[term], depth), right.col_block(cols), old_factor,
               c_.col_block(cols));
    };
    add_term(0, p_.alpha, a, b, beta);
    if (p_.both_ways) add_term(1, p_.image_alpha(), p_.image(b), p_.image(a), 1);
  }

  Session& session_;
  Product p_;
  const bool b_is_shared_ = p_.b_is_a_transposed();
  const Index width_ =
      std::max(strip_width(p_.c, strip_count), b_is_shared_ || p_.both_ways ? 0 : narrowest_strip(p_.b));
  const Form form_ = best_form(session_.main, shape_of_a(), width_);
  Index lead_ = 0;
  Index depth_ = 0;
  std::vector<Range> panels_;
  bool resident_ = false;  // all of A and B stay on the device
  Index slots_ = 0;
  DeviceView a_;
  DeviceView b_;
  DeviceView c_;
  std::vector<Packed> packed_;  // the left operand of each term, if there is a second phase
  Upload c_arrival_;
  std::vector<Upload> arrivals_;
};

}  // namespace

void run_job(Session& session, const Product& product, Index* columns_written) {
  ProductJob(session, product).run(columns_written);
}

}  // namespace hoist::gpu
