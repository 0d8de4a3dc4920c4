// The portable kernels on a simulator that sees races and out-of-range accesses. It is far too slow for the
// self-tests, so the helper's worker runs one case for each path.
#include <cstdio>

#include "helper/worker.hpp"
#include "tests/safety/programs.hpp"
#include "tests/support/files.hpp"
#include "tests/support/process.hpp"
#include "trials/selection.hpp"

namespace hoist::test {
namespace {

// Two work-groups of 16 along one side of each, and a ragged edge.
const Words cases_of_each_path{"gemm:NT 35x9x19", "gemm:TN 5x3x300", "trmm:RUTU 7x19", "trsm:LUNN 19x9", "gemv:N 70x67",
                               "gemv:T 67x70",    "symv:U 70",       "getrf 35x9",     "getri 9",        "potrf:U 11",
                               "geqrf 135x6",     "gels 9x5x2",      "syevd:VL 35",    "gesdd:S 11x9",   "geqp3 35x9",
                               "sysv:U 11x2",     "pstrf 7",         "gecon 9",        "trsm:LLTN 19x2", "geevx:VV 15",
                               "gehrd 35",        "trsyl:NC 34x5"};

CHILD(simulate) {
  helper::Worker worker({.device = "oclgrind", .kernels = {0}}, [](const std::string&) {});
  worker.list_devices();
  const auto precision = dispatch::find_routine(arguments[0] + "gemm").value().precision;
  gpu::DeviceInfo device = worker.store().device();
  device.is_cpu = false;  // it claims to be every kind, and a GPU gets the largest groups
  const auto tunings = [&](bool int8) {
    return tunings_around(device, precision, default_tuning(device, precision, {0, int8}));
  };
  const auto simulate_case = [&](const std::string& line) {
    std::puts(line.c_str());  // so that a failure shows how far it came
    std::fflush(stdout);
    const std::size_t space = line.find(' ');
    const trials::Case call = with_shape(trials::select_routines(line.substr(0, space), arguments[0]).front(),
                                         trials::parse_shape(line.substr(space + 1)));
    const double residual = worker.run(call, true, [](const auto& invoke, const auto&) { invoke(); });
    CHECK(residual < call.routine->residual_limit() && worker.cost().flops > 0, "the residual is %g", residual);
  };
  worker.use(tunings(false));
  std::ranges::for_each(cases_of_each_path, simulate_case);
  gpu::Tunings in_two_stages = tunings(false);
  in_two_stages.at(std::to_underlying(precision)).two_stage_size = 1;
  worker.retune(in_two_stages);
  simulate_case(text("gesdd:S %1$ldx%1$ld", 2 * band_width(worker.tuning(precision), precision) + 3));
  worker.retune(tunings(true));
  simulate_case("gemm:TN 9x3x19");
  expect_every_portable_program(worker.programs_used(), is_double(precision));
}

void simulate_with(Precision p, const char* group_size) {
  const Command command{.words = {"oclgrind",
                                  "--check-api",
                                  "--data-races",
                                  "--max-errors",
                                  "5",
                                  "--max-wgsize",
                                  group_size,
                                  own_program(),
                                  "--child",
                                  "simulate",
                                  {p.letter}},
                        .environment = {"XDG_CACHE_HOME=" + scratch_folder()},
                        .time_limit = 3000};
  const Outcome outcome = expect_success(run(command));
  for (const std::string& line : split_lines(outcome.err)) {
    CHECK(line.ends_with(" generated."), "with groups of %s: %s", group_size, outcome.describe().c_str());  // by Clang
  }
}

TEST_IN_PRECISIONS(the_kernels_have_no_races_and_stay_in_range) {
  simulate_with(p, "16");
  if (exhaustive() && p.letter == 'd') simulate_with(p, "256");
  if (exhaustive() && p.letter == 'c') simulate_with(p, "64");
}

}  // namespace
}  // namespace hoist::test
