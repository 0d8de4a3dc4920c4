// The summary says where a program's time went, whichever routines hold it and however the program ends.
#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <complex>
#include <csetjmp>
#include <csignal>

#include "tests/cli/command.hpp"
#include "tests/support/call.hpp"

namespace hoist::test {
namespace {

const Words products{"/usr/bin/python3", "-c", "import numpy; a = numpy.ones((90, 90)); a @ (a + 1); a @ (a + 2)"};

Outcome summarise(const Words& options, const Words& child) {
  return hoist_command(joined(joined({"run"}, options), joined({own_program(), "--child"}, child)));
}

// Each sees the rows by their names as `rows`.
void expect_rows(const std::string& output, const Words& expressions) {
  for (const std::string& expression : expressions) {
    expect_json(split_lines(output).back(),
                "(lambda rows: " + expression + ")({row['routine']: row for row in data['routines']})");
  }
}

std::vector<double> diagonal_matrix(int n) {
  std::vector<double> a(n * n);
  for (int i = 0; i < n; ++i) a[i * n + i] = 1 + i;
  return a;
}

void solve_packed(int n, int columns) {
  std::vector<double> a(n * (n + 1) / 2);
  a[0] = 2;
  for (int i = 1, place = 0; i < n; ++i) a[place += i + 1] = 1;
  std::vector<double> b(n * columns, 2);
  int info = -1;
  call_fortran(hoist_library(), {'d'}, "tptrs", {'U', 'N', 'N', n, columns, a.data(), b.data(), n, &info});
  CHECK(info == 0 && b[0] == 1, "dtptrs is wrong");
}

void invert_symmetric(int n, int workspace) {
  std::vector<double> a = diagonal_matrix(n);
  std::vector<double> work(std::max(workspace, 1));
  std::vector<int> pivots(n);
  int info = -1;
  call_fortran(hoist_library(), {'d'}, "sytrf_rook", {'L', n, a.data(), n, pivots, work.data(), workspace, &info});
}

CHILD(calls_forwarded_routines) {
  for (const int size : {3, 700, 4, 5}) solve_packed(size, size / 2);
  for (const int workspace : {-1, -1, 64 * 200}) invert_symmetric(200, workspace);
  using Complex = std::complex<double>;
  const std::array<Complex, 2> x{{{1, 2}, 3}};
  const std::array<Complex, 2> y{{4, {0, 5}}};
  const std::array integers{2, 1};
  using Product = __complex__ double (*)(const int*, const void*, const int*, const void*, const int*);
  const Complex product =
      reinterpret_cast<Product>(dlsym(hoist_library(), "zdotc_"))(&integers[0], &x, &integers[1], &y, &integers[1]);
  CHECK(product == Complex(4, 7), "a complex value was not passed back");
  std::array<double, 3> v{1, -5, 2};
  CHECK(call_c(hoist_library(), {'d'}, "cblas_idamax", {3, v.data(), 1}) == 1, "an integer was not passed back");
  call_c(hoist_library(), {'d'}, "cblas_dscal", {3, 2.0, v.data(), 1});
  CHECK(v[1] == -10, "a real argument was not passed on");
}

TEST(summary_names_forwarded_routines_with_their_sizes_and_without_queries) {
  expect_rows(expect_success(summarise({"--json"}, {"calls_forwarded_routines"})).err,
              {"rows['dtptrs']['cpu_calls'] == 4 and rows['dtptrs']['sizes'] == [700, 350]",
               "rows['dsytrf_rook']['cpu_calls'] == 1 and rows['dscal']['sizes'] == [3]",
               "sorted(rows) == ['dscal', 'dsytrf_rook', 'dtptrs', 'idamax', 'zdotc']",
               "sum(row['cpu_seconds'] for row in rows.values()) <= data['wall_seconds']"});
  expect_text(expect_success(summarise({"--summary"}, {"calls_forwarded_routines"})).err,
              {"s in all", "start:", "700x350", "in dtptrs, which has no GPU form"});
}

TEST(summary_gives_nested_calls_on_the_device_their_own_rows_and_goes_with_the_log) {
  const Outcome outcome =
      expect_success(summarise({"--json", "--log", "calls", "--threshold", "0"}, {"calls_forwarded_routines"}));
  const auto nested = std::ranges::count(logged_calls(outcome.err, "dgemm"), "device",
                                         [](const LoggedCall& call) { return call["route"]; });
  expect_rows(outcome.err, {text("rows['dgemm']['device_calls'] == %td > 0 == rows['dgemm']['cpu_calls']", nested),
                            "data['start_seconds'] > 0",
                            "sum(row['cpu_seconds'] + row['device_seconds'] for row in rows.values()) + "
                            "data['start_seconds'] <= data['wall_seconds']"});
}

TEST(summary_adds_up_all_processes) {
  const Words twice = joined({"sh", "-c", "\"$@\"; \"$@\"", "sh"}, products);
  expect_rows(expect_success(hoist_command(joined({"run", "--threshold", "0", "--json"}, twice))).err,
              {"(rows['dgemm']['device_calls'], rows['dgemm']['cpu_calls']) == (4, 0)"});
}

TEST(summary_says_why_large_calls_stayed_on_the_cpu) {
  const Outcome outcome =
      expect_success(hoist_command(joined({"run", "--summary", "--device", "none", "--threshold", "50"}, products)));
  expect_text(outcome.err, {"dgemm", "90x90x90", "2 no-device"});
}

TEST(summary_says_when_a_static_blas_hides_the_calls) {
  const std::string script = R"(
    echo 'void dgemm_(void) {} int main(void) { dgemm_(); }' > own.c
    cc own.c -o own
    "$1" run --summary ./own)";
  expect_text(expect_success(shell(script, {tree_file("bin/hoist")})).err, {"never reached Hoist", "statically"});
}

// dgees calls this to sort the eigenvalues.
void call_gees(int (*select)()) {
  std::array<double, 64> a{1};
  int count = 0;
  int info = 0;
  call_fortran(hoist_library(), {'d'}, "gees",
               {'N', 'S', reinterpret_cast<void*>(select), 2, &a[0], 2, &count, &a[4], &a[8], &a[12], 2, &a[16], 40,
                &a[60], &info});
}

CHILD(is_terminated_in_a_call) {
  solve_packed(3, 3);
  call_gees([] { return kill(getpid(), SIGTERM), pause(); });
}

TEST(summary_outlasts_sigterm_and_has_the_call_in_progress) {
  expect_rows(expect_status(128 + SIGTERM, summarise({"--json"}, {"is_terminated_in_a_call"})).err,
              {"rows['dtptrs']['cpu_calls'] == rows['dgees']['cpu_calls'] == 1"});
  const Outcome alone = run_child("is_terminated_in_a_call", {}, {"HOIST_LOG=calls, summary"});
  expect_text(expect_status(128 + SIGTERM, alone).err, {"hoist: dgees"});
}

CHILD(handles_sigterm) {
  static void (*earlier)(int) = nullptr;
  if (arguments[0] == "late") solve_packed(3, 3);
  earlier = std::signal(SIGTERM, [](int number) { earlier != SIG_DFL ? earlier(number) : void(); });
  solve_packed(3, 3);
  raise(SIGTERM);
}

TEST(a_program_that_handles_sigterm_goes_on) {
  for (const char* when : {"early", "late"})
    expect_text(expect_success(summarise({"--summary"}, {"handles_sigterm", when})).err, {"dtptrs"});
}

CHILD(leaves_calls_by_a_throw_and_a_jump) {
  static std::jmp_buf landing;
  try {
    call_gees([]() -> int { throw 0; });
  } catch (int) {
    solve_packed(3, 3);
  }
  if (setjmp(landing) == 0) call_gees([]() -> int { std::longjmp(landing, 1); });
  solve_packed(3, 3);
}

TEST(calls_count_again_after_one_was_left_by_a_throw_or_a_jump) {
  expect_rows(expect_success(summarise({"--json"}, {"leaves_calls_by_a_throw_and_a_jump"})).err,
              {"rows['dtptrs']['cpu_calls'] == 2"});
}

}  // namespace
}  // namespace hoist::test
