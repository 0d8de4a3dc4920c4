// The settings, the log, and machines that lack a GPU or OpenBLAS.
#include <unistd.h>

#include <cfenv>
#include <cstdio>

#include "tests/checks/level3.hpp"
#include "tests/checks/routines.hpp"
#include "tests/support/files.hpp"
#include "tests/support/process.hpp"

namespace hoist::test {
namespace {

// Multiplies matrices of ones, for each size given, without looking at the log.
CHILD(multiply) {
  const Precision p{'d'};
  for (const std::string& argument : arguments) {
    const int n = std::atoi(argument.c_str());
    const Matrix ones(p, Dense(n, n, 1), Part::all, {.fenced = false});
    const Matrix c(p, Dense(n, n), Part::all, {.fenced = false});
    call_fortran(hoist_library(), p, "gemm",
                 {'N', 'N', n, n, n, Value(1), ones, ones.ld(), ones, ones.ld(), Value(0), c, c.ld()});
    std::printf("%s", same_bits(c.read(), Dense(n, n, n)) ? "" : "wrong");
  }
}

// Only PoCL is visible, so that a machine with a GPU gives the same answers.
Words only_pocl(const Words& settings) {
  const std::string vendors = scratch_folder();
  write_file(vendors + "/pocl.icd", read_file("/etc/OpenCL/vendors/pocl.icd"));
  Words all{"OCL_ICD_VENDORS=" + vendors, "OCL_ICD_FILENAMES", "HOIST_DEVICE=cpu"};
  all.insert(all.end(), settings.begin(), settings.end());
  return all;
}

// Returns standard error, having checked the results and that standard output stayed empty.
std::string multiply_with(const Words& settings, const Words& sizes = {"30"}) {
  set_context(settings.empty() ? "" : settings.back());
  const Outcome outcome = expect_success(run_child("multiply", sizes, only_pocl(settings)));
  CHECK(outcome.out.empty(), "%s", outcome.describe().c_str());
  return outcome.err;
}

void expect_quiet_route(const std::string& log, const char* route, const char* reason) {
  expect_routes(log, "dgemm", route);
  CHECK(logged_calls(log).back()["reason"] == reason && warnings(log).empty(), "%s", log.c_str());
}

void expect_one_warning(const std::string& log, const std::string& subject) {
  const Words lines = warnings(log);
  CHECK(lines.size() == 1 && contains(lines[0], subject), "expected one line about %s:\n%s", subject.c_str(),
        log.c_str());
}

std::string device_name(const std::string& log) {
  const std::string opening = "hoist: device=\"";
  CHECK(contains(log, opening), "the device is not named:\n%s", log.c_str());
  const std::size_t start = log.find(opening) + opening.size();
  return log.substr(start, log.find('"', start) - start);
}

TEST(nothing_is_printed_unless_asked_for) {
  for (const Words& settings :
       {Words{"HOIST_DEVICE"}, Words{"HOIST_THRESHOLD=0"}, Words{"HOIST_LOG=", "HOIST_DEVICE="}}) {
    const std::string log = multiply_with(settings, {"30", "700"});
    CHECK(log.empty(), "%s", log.c_str());
  }
}

TEST(without_a_gpu_it_is_silently_openblas) {
  const std::string no_platform = "OCL_ICD_VENDORS=" + scratch_folder();
  for (const Words& settings : {Words{"HOIST_DEVICE", no_platform}, Words{"HOIST_DEVICE"}, Words{"HOIST_DEVICE=auto"},
                                Words{"HOIST_DEVICE=GPU"}, Words{"HOIST_DEVICE=none"}, Words{"HOIST_DEVICE= NONE "}}) {
    expect_quiet_route(multiply_with(forced(settings)), "cpu", "no-device");
  }
}

TEST(a_device_is_chosen_by_kind_index_or_name) {
  const std::string name = device_name(multiply_with(forced()));
  std::string shouted = name.substr(1, 6);
  for (char& letter : shouted) letter = static_cast<char>(std::toupper(letter));
  for (const std::string& choice : Words{"\tCpu ", "0", name, shouted}) {
    const std::string log = multiply_with(forced({"HOIST_DEVICE=" + choice}));
    expect_quiet_route(log, "device", "large");
    CHECK(device_name(log) == name, "%s", log.c_str());
  }
}

TEST(a_device_that_does_not_exist_is_reported) {
  for (const char* setting : {"HOIST_DEVICE=abacus", "HOIST_DEVICE=7"}) {
    const std::string log = multiply_with(forced({setting}), {"30", "30"});
    expect_one_warning(log, "HOIST_DEVICE");
    expect_routes(log, "dgemm", "cpu");
  }
}

TEST(a_bad_value_gets_one_line_and_the_default) {
  for (const std::string setting : {"HOIST_DEVICE_MEMORY=lots", "HOIST_DEVICE_MEMORY=-1G",
                                    "HOIST_DEVICE_MEMORY=99999999999999999999G", "HOIST_THREADS=0", "HOIST_THREADS=two",
                                    "HOIST_START_TIMEOUT=-3", "HOIST_START_TIMEOUT=nan", "HOIST_KERNELS=fast\nest"}) {
    const std::string log = multiply_with(forced({setting}), {"30", "30"});
    expect_one_warning(log, setting.substr(0, setting.find('=')));
    expect_routes(log, "dgemm", "device");
    CHECK(split_lines(log).size() == 4, "expected a warning, the device and two calls:\n%s", log.c_str());
  }
  for (const char* setting : {"HOIST_THRESHOLD=-1", "HOIST_THRESHOLD=big", "HOIST_THRESHOLD=0x"}) {
    const std::string log = multiply_with(forced({setting}));
    expect_one_warning(log, "HOIST_THRESHOLD");
    expect_routes(log, "dgemm", "cpu");
  }
  const std::string log = multiply_with({"HOIST_LOG=everything"});
  expect_one_warning(log, "HOIST_LOG");
  CHECK(contains(log, "summary") && contains(log, "calls") && logged_calls(log).empty(), "%s", log.c_str());
}

TEST(case_and_outer_spaces_do_not_matter) {
  for (const char* memory : {"512M", " 1gib ", "64 MB", "1.5G", "100000000"}) {
    const std::string log =
        multiply_with({"HOIST_THRESHOLD= 0 ", "HOIST_LOG=Calls ", "HOIST_KERNELS= PORTABLE", "HOIST_THREADS= 2",
                       "HOIST_START_TIMEOUT=120.5 ", text("HOIST_DEVICE_MEMORY=%s", memory)});
    expect_quiet_route(log, "device", "large");
    CHECK(contains(log, "\" kernels=portable\n"), "%s", log.c_str());
  }
}

TEST(ordinary_spellings_are_understood) {
  const std::string log =
      multiply_with(forced({"HOIST_LOG_FILE=Auto", "HOIST_START_TIMEOUT=5min", "HOIST_THRESHOLD=4k"}), {"30"});
  expect_quiet_route(log, "cpu", "small");
  expect_quiet_route(multiply_with(forced({"HOIST_THRESHOLD=1e2"}), {"30"}), "cpu", "small");
}

// With so many right-hand sides each has more work than a factorisation of size 128.
CHILD(solves_many_small_systems) {
  const Lapack lapack{.p = {'d'}, .layout = {.fenced = false}};
  accept_routes("");
  const Dense a = random_invertible(lapack.p, 100);
  for (int call = 0; call < 3; ++call) gesv(lapack, a, a);
}

TEST(the_log_changes_no_route) {
  const std::string log =
      expect_success(run_child("solves_many_small_systems", {}, forced({"HOIST_THRESHOLD=128"}))).err;
  for (const LoggedCall& call : logged_calls(log, "dgesv")) CHECK(call["reason"] == "small", "%s", call.line.c_str());
  expect_routes(log, "dgesv", "cpu");
}

// Each entry of the product is 1 + 2^-106.
TEST(a_rounding_mode_other_than_to_nearest_keeps_a_call_on_the_cpu) {
  const int n = 8;
  Dense rows(n, n);
  for (int i = 0; i < n; ++i) rows(i, 0) = 1, rows(i, 1) = 0x1p-53;
  accept_routes("cpu");
  for (const auto& [mode, entry] : {std::pair{FE_UPWARD, 1 + 0x1p-52}, {FE_DOWNWARD, 1.0}, {FE_TOWARDZERO, 1.0}}) {
    const Matrix a(p, rows, Part::all, {.fenced = false});
    const Matrix c(p, Dense(n, n), Part::all, {.fenced = false});
    std::fesetround(mode);
    blas(Api::fortran, p, "gemm", {'N', 'T', n, n, n, Value(1), a, a.ld(), a, a.ld(), Value(0), c, c.ld()});
    std::fesetround(FE_TONEAREST);
    CHECK(checked_call()["reason"] == "rounding" && same_bits(c.read(), Dense(n, n, entry)), "%s",
          checked_call().line.c_str());
  }
}

TEST(small_calls_do_not_start_the_device) {
  const std::string log = multiply_with({"HOIST_LOG=calls"}, {"4", "60"});
  expect_quiet_route(log, "cpu", "small");
  CHECK(!contains(log, "device="), "%s", log.c_str());
}

CHILD(around_the_threshold) {
  capture_log();
  const Precision p{'d'};
  const auto reason = [&](const char* routine, Shape shape) {
    check_routine(p, routine, shape);
    return checked_call()["reason"];
  };
  accept_routes("device|cpu");
  // The device starts once the calls have been worth it.
  for (int calls = 0; reason("gemm", {400, 400, 400}) == "starting"; ++calls) CHECK(calls < 5000, "it never started");
  for (const char* routine : {"gemm", "trsm", "getrf"}) {
    CHECK(reason(routine, {99, 99, 99}) == "small", "%s", checked_call().line.c_str());
    CHECK(reason(routine, {100, 100, 100}) == "large", "%s", checked_call().line.c_str());
  }
  CHECK(reason("gemm", {200, 50, 100}) == "large", "the threshold is one of work: %s", checked_call().line.c_str());
}

TEST(the_threshold_is_the_work_of_the_square_case) {
  expect_success(run_child("around_the_threshold", {}, only_pocl({"HOIST_THRESHOLD=100"})));
}

CHILD(matrix_times_vector) {
  capture_log();
  const Precision p{'s'};
  const int n = 2000;
  const Matrix a(p, Dense(n, n, 1));
  const Matrix y(p, Dense(n, 1));
  accept_routes("cpu");
  blas(Api::fortran, p, "gemv", {'N', n, n, Value(1), a, a.ld(), a, 1, Value(0), y, 1});
  CHECK(checked_call()["reason"] != "starting" && y.read()(n - 1, 0) == 1.0 * n, "%s", checked_call().line.c_str());
}

TEST(matrix_vector_products_stay_on_the_cpu) { expect_success(run_child("matrix_times_vector", {}, only_pocl({}))); }

CHILD(several_pieces) {
  capture_log();
  check_routine({'d'}, "gemm", {1500, 1300, 9});
}

TEST(any_number_of_threads_copies_correctly) {
  for (const char* setting : {"HOIST_THREADS=1", "HOIST_THREADS=3", "HOIST_THREADS=9"}) {
    expect_success(run_child("several_pieces", {}, forced({setting})));
  }
}

TEST(a_logged_call_gives_its_sizes_route_and_time) {
  Level3 call{"gemm", 30, 20, 10};
  for (const Api api : {Api::fortran, Api::cblas_row_major}) {
    call.api = api;
    check_level3(p, call);
    const std::string start = text("hoist: routine=dgemm api=%s m=30 n=20 k=10 route=device reason=large seconds=",
                                   api == Api::fortran ? "fortran" : "cblas");
    const LoggedCall& logged = checked_call();
    CHECK(logged.line.starts_with(start) && logged["seconds"].find_first_not_of("0123456789.") == std::string::npos,
          "%s", logged.line.c_str());
    const int entries = 30 * 10 + 10 * 20 + (call.beta == 0.0 ? 1 : 2) * 30 * 20;
    CHECK(logged.line.ends_with(text(" flops=12000 bytes=%d", 8 * entries)), "%s", logged.line.c_str());
  }
  check_routine(p, "gesv", {12, 12, 5});
  CHECK(contains(checked_call().line, " n=12 nrhs=5 "), "%s", checked_call().line.c_str());
}

TEST(the_summary_counts_calls_at_exit) {
  const std::string log = multiply_with(forced({"HOIST_LOG=summary"}), Words(17, "30"));
  CHECK(logged_calls(log).empty() && !device_name(log).empty(), "%s", log.c_str());
  int rows = 0;
  for (const std::string& line : split_lines(log)) rows += contains(line, "dgemm") && contains(line, " 17 ") ? 1 : 0;
  CHECK(rows == 1, "%s", log.c_str());
}

TEST(the_log_file_takes_the_process_id) {
  const std::string folder = scratch_folder();
  const Outcome outcome =
      expect_success(run({.words = {"sh", "-c", R"(echo $$; exec "$0" --child multiply 30)", own_program()},
                          .environment = forced({"HOIST_LOG_FILE=" + folder + "/Log %p.txt"})}));
  CHECK(outcome.err.empty(), "%s", outcome.describe().c_str());
  expect_routes(read_file(folder + "/Log " + split_lines(outcome.out)[0] + ".txt"), "dgemm");
}

TEST(a_log_file_that_cannot_be_opened_is_reported) {
  const std::string log = multiply_with(forced({"HOIST_LOG_FILE=" + scratch_folder() + "/missing/log"}));
  expect_one_warning(log, "HOIST_LOG_FILE");
  expect_routes(log, "dgemm");
}

TEST(a_call_that_no_library_can_compute_ends_the_process) {
  // The loader stops at the first file of that name, and this one is no library.
  const std::string folder = scratch_folder();
  write_file(folder + "/libopenblas.so.0", "");
  const Outcome outcome = run_child("multiply", {"4"}, {"LD_LIBRARY_PATH=" + folder});
  CHECK(outcome.status == 127 && outcome.out.empty() && contains(outcome.err, "install the package libopenblas0"), "%s",
        outcome.describe().c_str());
}

}  // namespace
}  // namespace hoist::test
