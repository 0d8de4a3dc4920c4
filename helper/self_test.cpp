// Each routine of a family runs on random operands, and its trial probes the result in time proportional to its size.
#include <fmt/core.h>

#include "base/clock.hpp"
#include "helper/worker.hpp"
#include "trials/selection.hpp"

namespace hoist::helper {
namespace {

// A little past the widest block of any algorithm.
constexpr Index largest_size = 1100;
// A case twice the size is tried while the last one took the device less than this.
constexpr double quick_seconds = 0.02;

std::vector<Index> just_past(Index size) { return {size + 5, size + 3, size / 2 + 7}; }

// Returns the seconds that the call took.
double test_case(Worker& worker, trials::Case call, const std::vector<Index>& shape, double alpha = 0.7) {
  call = with_shape(call, shape);
  call.alpha = {alpha, is_complex(call.precision) ? -alpha : 0};
  call.beta = {1.3, is_complex(call.precision) ? -1.1 : 0};
  call.padding = 3;
  worker.begin_step(fmt::format("testing {} at size {}", call.label(), call.shape()));
  double seconds = 0;
  const auto call_once = [&](const trials::Trial::Step& invoke, const trials::Trial::Step&) {
    const Stopwatch watch;
    invoke();
    seconds = watch.seconds();
  };
  const double residual = worker.run(call, true, call_once, {.guard = true});
  if (!(residual < call.routine->residual_limit())) throw trials::WrongResult();
  return seconds;
}

}  // namespace

void run_self_test(Worker& worker, dispatch::TypedFamily family) {
  const gpu::Tuning tuning = worker.tuning(family.precision);
  const Index block = std::max(tuning.gemm_tile(), substitution_rows(tuning));
  const auto first_case_of = [&](std::string_view routine) {
    return cases_of(letter_of(family.precision) + std::string(routine)).front();
  };
  for (const dispatch::TypedRoutine& routine : routines_of(family)) {
    const std::vector<trials::Case> cases = cases_of(routine.name());
    test_case(worker, cases.front(), just_past(block));
    if (cases.size() > 1) test_case(worker, cases.back(), just_past(block / 2));
  }
  // Every family multiplies, and adds up or scales, which is all that a product does when alpha is 0.
  test_case(worker, first_case_of("gemm"), just_past(block), 0);
  test_case(worker, first_case_of(family.family().borrowed), just_past(block));

  // A solve with few right-hand sides has a kernel of its own.
  if (std::ranges::contains(worker.programs_used(), gpu::ProgramName{"substitute", family.precision})) {
    test_case(worker, first_case_of("trsm"), {2 * block + 5, 3});
  }
  if (family == family.base()) test_large_form(worker, family.precision);
  if (family == family.base() && tuning.emulates) test_emulation(worker, family.precision);

  if (tuning.two_stage_size > 0 &&
      std::ranges::contains(worker.programs_used(), gpu::ProgramName{"divide", real_of(family.precision)})) {
    const gpu::Tunings usual = worker.tunings();
    gpu::Tunings always = usual;
    always.at(std::to_underlying(family.precision)).two_stage_size = 1;
    worker.retune(always);
    for (const dispatch::TypedRoutine& routine : routines_of(family))
      test_case(worker, cases_of(routine.name()).front(), just_past(5 * band_width(tuning, family.precision)));
    worker.retune(usual);
  }

  // One routine goes on past a work-group's rows, and from there past the blocks that only a fast device gets to use.
  const trials::Case leader = cases_of(routines_of(family).front().name()).front();
  for (Index size = 2 * block; size < largest_size; size *= 2) {
    if (test_case(worker, leader, just_past(size)) > quick_seconds && size >= tuning.group_size) break;
  }
}

}  // namespace hoist::helper
