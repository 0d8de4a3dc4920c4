// A device that fails at any point loses nothing: the CPU finishes the call, and one line says why.
#include <cstdio>

#include "tests/checks/routines.hpp"
#include "tests/faults/interposer.hpp"
#include "tests/support/process.hpp"

namespace hoist::test {
namespace {

constexpr int allocation_failure = -4;  // CL_MEM_OBJECT_ALLOCATION_FAILURE
constexpr int out_of_resources = -5;    // CL_OUT_OF_RESOURCES
constexpr int every_position = 1 << 20;

struct Problem {
  Precision p;
  std::string routine;  // or "singular" or "indefinite", with the failing column as k
  Shape shape;
};

// The quick suite deals the routines out among the precisions, and the full one gives each precision all of them.
std::vector<Problem> small_problems(Precision p) {
  Words routines = lapack_routines();
  routines.insert(routines.end(), {"gemm", "symm", "syr2k", "syrk", "trmm", "trsm"});
  for (const std::string& routine : whole_routines()) routines.push_back(routine);
  const std::string_view letters = affordable_precisions();
  std::vector<Problem> problems;
  for (std::size_t i = 0; i < routines.size(); ++i) {
    if (exhaustive() || letters[i % letters.size()] == p.letter) problems.push_back({p, routines[i], {9, 7, 3}});
  }
  return problems;
}

// The other routines run the same code as one of these, or a part of it.
bool leads_family(const Problem& problem) {
  return contains(" gemm trmm trsm gesv getri posv potri geqrf orgqr ormqr gels ", ' ' + problem.routine + ' ');
}

// The same flags and operands each time, so that a position always means the same call.
void solve(const Problem& problem, const opencl::Fault& fault) {
  accept_routes(fault.position < 0 ? "device" : "device|mixed|cpu");
  seed_random(text("%s%d", problem.routine.c_str(), problem.shape.m));
  opencl::inject(fault);
  const auto [m, n, k] = problem.shape;
  if (problem.routine == "singular") return check_singular_lu(problem.p, m, n, k);
  if (problem.routine == "indefinite") return check_indefinite_cholesky(problem.p, pick({'L', 'U'}), n, k);
  check_routine(problem.p, problem.routine, problem.shape);
}

void check_next_call(Precision p, const char* routes) {
  accept_routes(routes);
  check_routine(p, "gemm", {9, 9, 9});
}

CHILD(fail_once) {
  const auto number = [&](int i) { return std::atoi(arguments[i].c_str()); };
  const Problem problem{{arguments[0][0]}, arguments[1], {number(2), number(3), number(4)}};
  capture_log();
  check_next_call(problem.p, "device");
  solve(problem, {arguments[5].c_str(), number(6), out_of_resources, number(7) != 0});
  if (!opencl::fault_has_struck()) return;
  std::printf("%s", checked_call()["route"].c_str());
  check_next_call(problem.p, "cpu");
}

// Once given up, a device stays so, which takes a process for each position. Returns the route, or nothing if the call
// did not get as far as the fault.
std::string route_after(const Problem& problem, const opencl::Fault& fault) {
  const auto [m, n, k] = problem.shape;
  const Words arguments{{problem.p.letter},
                        problem.routine,
                        text("%d", m),
                        text("%d", n),
                        text("%d", k),
                        fault.function,
                        text("%d", fault.position),
                        text("%d", fault.only_in_status)};
  std::string context = "test_faults --child fail_once";
  for (const std::string& argument : arguments) context += " '" + argument + "'";
  set_context(context);
  const Outcome outcome = expect_success(run_child("fail_once", arguments, {"HOIST_THRESHOLD=0"}));
  const Words lines = warnings(outcome.err);
  CHECK(outcome.out.empty() ? lines.empty() : lines.size() == 1 && contains(lines[0], "out of resources"),
        "expected one line that names the cause: %s", outcome.describe().c_str());
  return outcome.out;
}

// At most this many positions, spread over the call, and four times as many in the full suite.
void fail_at_each_call(const Problem& problem, opencl::Fault fault, int quick_positions) {
  check_next_call(problem.p, "device");  // as in the child, so that starting is not counted
  solve(problem, fault);
  const int calls = opencl::calls_counted();
  const int positions = (exhaustive() ? 4 : 1) * quick_positions;
  const int step = (calls + positions - 1) / positions;
  bool cpu_took_over = false;
  for (fault.position = calls - 1 - random_int(0, step - 1); fault.position >= 0; fault.position -= step) {
    const std::string route = route_after(problem, fault);
    cpu_took_over |= route == "mixed" || route == "cpu";
  }
  // Once the columns that matter have arrived, a fault leaves the CPU nothing to do.
  fault.position = 0;
  cpu_took_over = cpu_took_over || route_after(problem, fault) == "cpu";
  CHECK(cpu_took_over, "none of the faults sent %s to the CPU", problem.routine.c_str());
}

void fail_during_download(const std::vector<Problem>& problems) {
  for (Problem problem : problems) {
    // Another size draws other flags.
    for (int round = 0; round < (exhaustive() ? 2 : 1); ++round, ++problem.shape.m) {
      fail_at_each_call(problem, {.function = "Read", .only_in_status = true}, 3);
    }
  }
}

TEST_IN_PRECISIONS(an_error_from_any_call_loses_nothing) {
  for (const Problem& problem : small_problems(p)) fail_at_each_call(problem, {}, leads_family(problem) ? 15 : 2);
}

TEST_IN_PRECISIONS(an_error_that_shows_only_in_an_events_status_loses_nothing) {
  for (const Problem& problem : small_problems(p))
    fail_at_each_call(problem, {.only_in_status = true}, leads_family(problem) ? 6 : 2);
}

// These outputs are several pieces of 4 MiB, so some have reached the caller when the device dies.
TEST(a_product_or_solve_that_fails_during_its_download_is_finished) {
  fail_during_download({{{'z'}, "gemm", {900, 1000, 4}},
                        {{'z'}, "her2k", {1200, 1200, 2}},
                        {{'d'}, "symm", {60000, 24, 0}},
                        {{'z'}, "trmm", {20, 40000, 0}},
                        {{'d'}, "trmm", {60000, 24, 0}},
                        {{'d'}, "trsm", {24, 60000, 0}},
                        {{'z'}, "trsm", {40000, 20, 0}}});
}

// A lower triangle comes down from its last column. Another size draws other flags.
TEST(a_rank_update_that_fails_between_its_strips_is_finished) {
  for (int n = 800; n < 804; ++n) {
    fail_at_each_call({{'z'}, "herk", {n, n, 2}}, {.function = "Read", .only_in_status = true}, every_position);
  }
}

// Three blocks of rows, each in two pieces. Another size draws other flags.
TEST(a_solve_that_fails_within_or_between_its_blocks_is_finished) {
  for (const Shape shape : {Shape{520, 1030, 0}, {521, 1030, 0}, {1030, 520, 0}, {1031, 520, 0}}) {
    fail_at_each_call({{'z'}, "trsm", shape}, {.function = "Read", .only_in_status = true}, every_position);
  }
}

TEST(a_factorisation_that_fails_during_its_download_is_finished) {
  fail_during_download({{{'z'}, "getrf", {40000, 20, 1}},
                        {{'z'}, "getrf", {20, 40000, 1}},
                        {{'z'}, "geqrf", {40000, 20, 1}},
                        {{'z'}, "gelqf", {40000, 20, 1}},
                        {{'z'}, "geqp3", {40000, 20, 1}},
                        {{'z'}, "geqrt", {40000, 20, 1}},
                        {{'z'}, "geqlf", {40000, 20, 1}},
                        {{'z'}, "geqrf", {20, 40000, 1}},
                        {{'d'}, "potrf", {1300, 1300, 1}},
                        {{'z'}, "potrf", {800, 800, 1}}});
}

TEST(info_survives_a_failure_during_the_download) {
  fail_during_download({{{'z'}, "singular", {40000, 20, 2}},
                        {{'z'}, "singular", {40000, 20, 15}},
                        {{'d'}, "indefinite", {900, 900, 100}},
                        {{'d'}, "indefinite", {900, 900, 800}}});
}

TEST(a_solver_that_fails_during_its_download_is_finished) {
  std::vector<Problem> problems{{{'z'}, "gels", {40000, 20, 1}}};
  for (const char* routine : {"getrs", "gesv", "potrs", "posv", "sysv", "trtrs", "ormqr", "gels"}) {
    problems.push_back({{'z'}, routine, {20, 20, 30000}});
  }
  fail_during_download(problems);
}

TEST(an_inverse_or_q_that_fails_during_its_download_is_finished) {
  std::vector<Problem> problems{{{'z'}, "orgqr", {40000, 20, 1}}};
  for (const char* routine : {"getri", "potri", "trtri", "lauum"})
    problems.push_back({{'d'}, routine, {1000, 1000, 1}});
  fail_during_download(problems);
}

// The device outlives these, so one process can try every position.
TEST_IN_PRECISIONS(a_failed_allocation_at_any_call_loses_nothing_and_keeps_the_device) {
  for (const Problem& problem : small_problems(p)) {
    for (const char* function : {"clEnqueueNDRangeKernel", "clEnqueueWrite", "clEnqueueRead"}) {
      int position = 0;
      do {
        solve(problem, {function, position++, allocation_failure});
      } while (opencl::fault_has_struck());
      CHECK(position > 1, "%s was never called", function);
      expect_route(checked_call(), "device");
    }
  }
  opencl::inject({});
}

}  // namespace
}  // namespace hoist::test
