#include "dispatch/routines/level3.hpp"

#include <cmath>
#include <cstdlib>

#include "dispatch/routines/attempt.hpp"
#include "dispatch/routines/cpu_blas.hpp"
#include "gpu/jobs/blas_jobs.hpp"

namespace hoist::dispatch {
namespace {

// Adds one block's worth of terms to one block of C. Blocks off the diagonal lose their structure.
void carry_out_block(Call& call, const Product& p, Range rows, Range cols, Range depth, Scalar beta) {
  const HostView a = p.a.block(rows, depth);
  const HostView c = p.c.block(rows, cols);
  if (c.empty() || c.outside_part() || (a.triangular() && a.outside_part())) return;
  const bool two_products = p.both_ways && !c.meets_diagonal();
  carry_out(call, {p.alpha, a.plain(), p.b.block(depth, cols), beta, c.plain(), p.both_ways && !two_products});
  if (two_products) {
    carry_out(call, {p.image_alpha(), p.image(p.b).block(rows, depth), p.image(p.a).block(depth, cols), 1, c.plain()});
  }
}

void carry_out_columns(Call& call, const Product& p, Range cols) {
  const Range depth{0, p.a.cols};
  if (p.c.part == Part::all) return carry_out_block(call, p, {0, p.c.rows}, cols, depth, p.beta);
  for (const Range rows : {Range{0, cols.begin}, cols, Range{cols.end, p.c.rows}}) {
    carry_out_block(call, p, rows, cols, depth, p.beta);
  }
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
    carry_out(call, Solve{p.alpha, p.a, p.b.col_block(left)});
    return carry_out(call, Solve{p.alpha, p.a, p.b.col_block(right)});
  }
  const Range first = p.rows_at({0, p.b.rows / 2});
  carry_out(call, Solve{p.alpha, p.a.block(first), p.b.row_block(first)});
  carry_out_after(call, p, first.size());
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
  // A stays on the device while B flows past, so A should be the smaller; failing that, C should run by columns.
  const bool turn = product.a.part == Part::all && product.c.part == Part::all &&
                    (product.c.by_rows ? product.c.cols < 2 * product.c.rows : product.c.rows > 2 * product.c.cols);
  const Product p = turn || (product.c.part != Part::all && product.c.by_rows) ? product.transposed() : product;
  const auto [outcome, written] = attempt(call, cost_of(p), p);
  if (written == p.c.cols) return;
  if (written > 0) {
    carry_out_columns(call, p, p.columns_at({written, p.c.cols}));
  } else if (outcome == Outcome::too_large) {
    carry_out_in_halves(call, p);
  } else {
    multiply_on_cpu(on_cpu(call), p);
  }
}

void carry_out(Call& call, const Solve& p) {
  if (p.b.empty()) return;
  const auto [outcome, written] = attempt(call, cost_of(p), p);
  if (written > 0) {
    const Index height = gpu::block_height(p);
    const auto [blocks, ahead] = std::div(written, p.b.cols);
    carry_out_after(call, {p.alpha, p.a, p.b.col_block({0, ahead})}, (blocks + 1) * height);
    carry_out_after(call, {p.alpha, p.a, p.b.col_block({ahead, p.b.cols})}, blocks * height);
  } else if (outcome == Outcome::too_large && std::max(p.b.rows, p.b.cols) > smallest_piece) {
    carry_out_in_halves(call, p);
  } else {
    solve_on_cpu(on_cpu(call), p);
  }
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
