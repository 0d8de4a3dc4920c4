#include "dispatch/routines/level3.hpp"

#include <cmath>
#include <cstdlib>

#include "dispatch/routines/attempt.hpp"
#include "dispatch/routines/cpu_blas.hpp"
#include "dispatch/routines/side_by_side.hpp"
#include "gpu/jobs/blas_jobs.hpp"

namespace hoist::dispatch {
namespace {

// Gives `take` the products that add one block's worth of terms to one block of C. Blocks off the diagonal lose their
// structure.
void cut_block(const Product& p, Range rows, Range cols, Range depth, Scalar beta, auto take) {
  const HostView a = p.a.block(rows, depth);
  const HostView c = p.c.block(rows, cols);
  if (c.empty() || c.outside_part() || (a.triangular() && a.outside_part())) return;
  const bool two_products = p.both_ways && !c.meets_diagonal();
  take(Product{p.alpha, a.plain(), p.b.block(depth, cols), beta, c.plain(), p.both_ways && !two_products});
  if (two_products)
    take(Product{p.image_alpha(), p.image(p.b).block(rows, depth), p.image(p.a).block(depth, cols), 1, c.plain()});
}

void cut_columns(const Product& p, Range cols, auto take) {
  const Range depth{0, p.a.cols};
  if (p.c.part == Part::all) return cut_block(p, {0, p.c.rows}, cols, depth, p.beta, take);
  for (const Range rows : {Range{0, cols.begin}, cols, Range{cols.end, p.c.rows}})
    cut_block(p, rows, cols, depth, p.beta, take);
}

void cut_columns(const Solve& p, Range cols, auto take) { take(Solve{p.alpha, p.a, p.b.col_block(cols)}); }

void carry_out_block(Call& call, const Product& p, Range rows, Range cols, Range depth, Scalar beta) {
  cut_block(p, rows, cols, depth, beta, [&](const Product& block) { carry_out(call, block); });
}

void carry_out_columns(Call& call, const auto& problem, Range cols) {
  cut_columns(problem, cols, [&](const auto& block) { carry_out(call, block); });
}

void carry_out_in_halves(Call& call, const Product& p) {
  const Range all_rows{0, p.c.rows};
  const Range all_cols{0, p.c.cols};
  const Range all_depth{0, p.a.cols};
  if (p.a.part == Part::all && p.a.cols > 16 * std::max(p.c.rows, p.c.cols)) {  // otherwise k streams through
    const auto [first, second] = halves(all_depth);
    carry_out_block(call, p, all_rows, all_cols, first, p.beta);
    carry_out_block(call, p, all_rows, all_cols, second, 1);
  } else if (p.c.rows <= smallest_piece && p.c.cols <= smallest_piece) {
    multiply_on_cpu(on_cpu(call), p);
  } else if (p.c.part != Part::all || p.c.cols > p.c.rows) {
    const auto [left, right] = halves(all_cols);
    carry_out_columns(call, p, left);
    carry_out_columns(call, p, right);
  } else if (p.a.part == Part::all) {
    const auto [top, bottom] = halves(all_rows);
    carry_out_block(call, p, top, all_cols, all_depth, p.beta);
    carry_out_block(call, p, bottom, all_cols, all_depth, p.beta);
  } else {
    // trmm works in place, so the half that needs the other one goes first, and its own rows before those.
    auto [first, second] = halves(all_rows);
    if (p.a.part == Part::lower) std::swap(first, second);
    for (const auto& [own, other] : {std::pair{first, second}, {second, first}}) {
      carry_out_block(call, p, own, all_cols, own, p.beta);
      carry_out_block(call, p, own, all_cols, other, 1);
    }
  }
}

// Completes a solve whose first steps are done.
void carry_out_after(Call& call, const Solve& p, Index steps) {
  if (steps == 0) return carry_out(call, p);
  if (steps >= p.b.rows || p.b.empty()) return;
  const Range done = p.rows_at({0, steps});
  const Range rest = p.rows_at({steps, p.b.rows});
  carry_out(call, Product{-1, p.a.block(rest, done).plain(), p.b.row_block(done), p.alpha, p.b.row_block(rest)});
  carry_out(call, Solve{1, p.a.block(rest), p.b.row_block(rest)});
}

void carry_out_in_halves(Call& call, const Solve& p) {
  if (p.b.cols > p.b.rows) {
    const auto [left, right] = halves({0, p.b.cols});
    carry_out_columns(call, p, left);
    return carry_out_columns(call, p, right);
  }
  const Range first = p.rows_at({0, p.b.rows / 2});
  carry_out(call, Solve{p.alpha, p.a.block(first), p.b.row_block(first)});
  carry_out_after(call, p, first.size());
}

// A stays on the device while B flows past, so A should be the smaller; failing that, C should run by columns.
Product oriented(const Product& p) {
  const bool turn = p.a.part == Part::all && p.c.part == Part::all &&
                    (p.c.by_rows ? p.c.cols < 2 * p.c.rows : p.c.rows > 2 * p.c.cols);
  return turn || (p.c.part != Part::all && p.c.by_rows) ? p.transposed() : p;
}
Solve oriented(const Solve& p) { return p; }

// These do whatever a job has left.
void finish(Call& call, const Product& p, const Attempt<Product>& tried) {
  const auto [outcome, written] = tried;
  if (written == p.c.cols) return;
  if (written > 0) {
    carry_out_columns(call, p, p.columns_at({written, p.c.cols}));
  } else if (outcome == Outcome::too_large) {
    carry_out_in_halves(call, p);
  } else {
    call.device_refused ? multiply_on_cpu(on_cpu(call), p) : carry_out(call, p);
  }
}

void finish(Call& call, const Solve& p, const Attempt<Solve>& tried) {
  const auto [outcome, written] = tried;
  if (written > 0) {
    const Index height = gpu::block_height(p);
    const auto [blocks, ahead] = std::div(written, p.b.cols);
    carry_out_after(call, {p.alpha, p.a, p.b.col_block({0, ahead})}, (blocks + 1) * height);
    carry_out_after(call, {p.alpha, p.a, p.b.col_block({ahead, p.b.cols})}, blocks * height);
  } else if (outcome == Outcome::too_large && std::max(p.b.rows, p.b.cols) > smallest_piece) {
    carry_out_in_halves(call, p);
  } else {
    call.device_refused || outcome == Outcome::too_large ? solve_on_cpu(on_cpu(call), p) : carry_out(call, p);
  }
}

// The leading columns that hold this fraction of an output's entries.
Index columns_holding(const HostView& output, double fraction) {
  constexpr Index unit = 32;
  const double columns = output.part == Part::all     ? fraction
                         : output.part == Part::upper ? std::sqrt(fraction)
                                                      : 1 - std::sqrt(std::max(1 - fraction, 0.0));
  return std::min<Index>(std::llround(columns * static_cast<double>(output.cols) / unit) * unit, output.cols);
}

// False, with nothing done, unless several devices gain.
template <class Problem>
bool carry_out_in_shares(Call& call, const Problem& problem, const HostView& output) {
  if (call.device_refused) return false;
  std::vector<DevicePart<Problem>> parts;
  try {
    const std::vector<Share> shares = call.executor.split(call, cost_of(problem), problem.a.stored_bytes());
    Range cols{0, 0};
    double fraction = 0;
    for (const Share& share : shares) {
      cols = {cols.end, &share == &shares.back() ? output.cols : columns_holding(output, fraction += share.fraction)};
      if (cols.empty()) continue;
      std::vector<Problem> blocks;
      cut_columns(problem, cols, [&](const Problem& block) { blocks.push_back(oriented(block)); });
      parts.push_back({call, std::move(blocks)});
      parts.back().call.ready = Places().set(share.place);
    }
  } catch (const std::bad_alloc&) {
    return false;
  }
  if (parts.size() < 2) return false;
  run_side_by_side(call, std::span(parts));
  for (const DevicePart<Problem>& part : parts) {
    for (std::size_t i = 0; i < part.problems.size(); ++i)
      i < part.tried ? finish(call, part.problems[i], part.attempts[i]) : carry_out(call, part.problems[i]);
  }
  return true;
}

}  // namespace

Cost cost_of(const Product& p) {
  return {.order = std::cbrt(p.volume()),
          .flops = p.flops(),
          .bytes = p.a.stored_bytes() + p.bytes_of_b() + (p.beta == 0.0 ? 1 : 2) * p.c.stored_bytes()};
}

Cost cost_of(const Solve& p) {
  Cost cost = cost_of(Product{p.alpha, p.a, p.b, 0, p.b});
  cost.serial_columns = static_cast<double>(p.a.rows) / 4;
  return reading_alone(cost, p.a.stored_bytes());
}

void carry_out(Call& call, const Product& product) {
  const Product p = oriented(product);
  if (!carry_out_in_shares(call, p, p.c)) finish(call, p, attempt(call, cost_of(p), p));
}

void carry_out(Call& call, const Solve& p) {
  if (!p.b.empty() && !carry_out_in_shares(call, p, p.b)) finish(call, p, attempt(call, cost_of(p), p));
}

bool offer(Call& call, const Product& product) {
  Product p = product;
  if (p.alpha == 0.0 || p.a.cols == 0) {  // only C is read
    if (p.beta == 1.0) return false;
    p.a = p.a.col_block({0, 0}).general();
    p.b = p.b.row_block({0, 0});
  }
  if (p.c.empty() || !admit(call, cost_of(p))) return false;
  carry_out(call, p);
  return true;
}

bool offer(Call& call, const Solve& problem) {
  if (problem.alpha == 0.0) return offer(call, Product{0, problem.a, problem.b, 0, problem.b});
  if (problem.b.empty() || !admit(call, cost_of(problem))) return false;
  carry_out(call, problem);
  return true;
}

}  // namespace hoist::dispatch
