// Each routine of a unit runs on random operands, and cli/trials probes the result in time proportional to its size.
#include <fmt/core.h>

#include "cli/helper/workshop.hpp"
#include "cli/system/clock.hpp"
#include "cli/trials/selection.hpp"
#include "gpu/blas/multiply.hpp"

namespace hoist::helper {
namespace {

constexpr const char* wrong_answer = "the kernels gave a wrong answer";
// A little past the widest block of any algorithm.
constexpr Index largest_size = 1100;
// A case twice the size is tried while the last one took the device less than this.
constexpr double quick_seconds = 0.02;

std::vector<Index> just_past(Index size) { return {size + 5, size + 3, size / 2 + 7}; }

// Returns the seconds that the call took.
double test_case(Workshop& workshop, cli::Case call, const std::vector<Index>& shape, double alpha = 0.7) {
  call = with_shape(call, shape);
  call.alpha = {alpha, is_complex(call.precision) ? -alpha : 0};
  call.beta = {1.3, is_complex(call.precision) ? -1.1 : 0};
  call.padding = 3;
  workshop.begin_step(fmt::format("testing {} at size {}", call.label(), call.shape()));
  double seconds = 0;
  const auto call_once = [&](const cli::Trial::Step& invoke, const cli::Trial::Step&) {
    const cli::Stopwatch watch;
    invoke();
    seconds = watch.seconds();
  };
  const double residual = workshop.run(call, true, call_once, {.guard = true});
  if (!(residual < call.routine->residual_limit())) throw std::runtime_error(wrong_answer);
  return seconds;
}

// Only large products take GEMM's other form, and whether a call makes one depends on how it is cut. This one is not
// cut.
void test_large_form(Workshop& workshop, Precision precision) {
  constexpr Index n = 2051;
  constexpr Index depth = 521;
  gpu::Form form{};
  workshop.run([&](gpu::Session& session) {
    form = best_form(session.main, DeviceView::column_major(nullptr, precision, n, depth, n), n);
  });
  if (form == gpu::Form::plain) return;

  workshop.begin_step("testing a large product");
  cli::Arena arena;
  std::uint64_t seed = 0;
  const auto random_matrix = [&](Index rows, Index cols) {
    std::byte* memory = arena.take(cli::volume(rows, cols, size_of(precision)));
    const cli::Matrix matrix{precision, rows, cols, rows, memory, cli::Fill::random, ++seed};
    matrix.generate();
    return matrix;
  };
  const auto view = [&](const cli::Matrix& m) {
    return HostView::column_major(m.data, precision, m.rows, m.cols, m.ld);
  };
  const cli::Matrix a = random_matrix(n, depth);
  const cli::Matrix b = random_matrix(depth, n);
  const cli::Matrix c = random_matrix(n, n);
  constexpr double largest_error = depth * 0x1p-24;  // the form is one of single precision
  // The form cannot hold the second of these, and so hands over to other kernels.
  for (const double corner : {1.0, 0x1p-100}) {
    a.set(0, 0, corner);
    c.generate();
    workshop.run([&](gpu::Session& session) {
      const DeviceView product = session.bring(view(c));
      multiply(session.main, 1, session.bring(view(a)), session.bring(view(b)), 0, product);
      session.download(product, view(c), session.main.mark());
    });
    if (!(relative_difference(dense(a) * dense(b), dense(c)) < largest_error)) throw std::runtime_error(wrong_answer);
  }
}

}  // namespace

void test_known_answers(Workshop& workshop, dispatch::Unit unit) {
  const dispatch::Family& family = dispatch::families.at(unit.family);
  const gpu::Tuning tuning = workshop.tuning(unit.precision);
  const Index block = std::max(tuning.gemm_tile(), substitution_rows(tuning));
  const std::vector<std::string> own = dispatch::routines_in(family.routines, unit.precision);
  for (const std::string& routine : own) {
    const std::vector<cli::Case> cases = workshop.cases_of(routine);
    if (cases.empty()) continue;
    test_case(workshop, cases.front(), just_past(block));
    if (cases.size() > 1) test_case(workshop, cases.back(), just_past(block / 2));
  }
  // Every family multiplies, and adds up or scales, which is all that a product does when alpha is 0.
  const cli::Case gemm = workshop.cases_of(letter_of(unit.precision) + std::string("gemm")).front();
  for (const double alpha : {0.7, 0.0}) test_case(workshop, gemm, just_past(block), alpha);
  for (const std::string& routine : dispatch::routines_in(family.borrowed, unit.precision)) {
    test_case(workshop, workshop.cases_of(routine).front(), just_past(block));
  }

  // A solve with few right-hand sides has a kernel of its own.
  if (std::ranges::count(workshop.programs_used(), gpu::ProgramName{"substitute", unit.precision}) > 0) {
    test_case(workshop, workshop.cases_of(letter_of(unit.precision) + std::string("trsm")).front(), {2 * block + 5, 3});
  }
  if (unit == unit.base()) test_large_form(workshop, unit.precision);

  // One routine goes on past a work-group's rows, and from there past the blocks that only a fast device gets to use.
  const auto leader =
      std::ranges::find_if(own, [&](const auto& routine) { return !workshop.cases_of(routine).empty(); });
  for (Index size = 2 * block; leader != own.end() && size < largest_size; size *= 2) {
    if (test_case(workshop, workshop.cases_of(*leader).front(), just_past(size)) > quick_seconds &&
        size >= tuning.group_size)
      break;
  }
}

}  // namespace hoist::helper
