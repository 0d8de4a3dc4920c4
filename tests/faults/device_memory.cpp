// How much memory Hoist takes and moves, and what it does when there is too little.
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "tests/checks/level3.hpp"
#include "tests/checks/routines.hpp"
#include "tests/faults/interposer.hpp"
#include "tests/support/process.hpp"

namespace hoist::test {
namespace {

constexpr std::size_t mebibyte = 1 << 20;
constexpr unsigned largest_allocation = 0x1010;  // CL_DEVICE_MAX_MEM_ALLOC_SIZE
constexpr unsigned global_memory = 0x101f;       // CL_DEVICE_GLOBAL_MEM_SIZE

// The one buffer that lasts as long as the device. Its work-groups exchange messages there, so it grows with the
// device.
std::size_t bookkeeping_bytes() { return (on_gpu() ? mebibyte : 0) + (64 << 10); }

void in_fresh_process(const char* child, const Words& arguments = {}, const Words& settings = {}) {
  expect_success(run_child(child, arguments, forced(settings)));
}

void expect_peak_within(std::size_t bytes) {
  const std::size_t peak = opencl::usage().peak_device_bytes;
  CHECK(peak > 0 && peak <= bytes + bookkeeping_bytes(), "the device held %zu bytes", peak);
}

// The order of a square matrix of a little more than this many bytes.
int order_beyond(Precision p, std::size_t bytes) { return static_cast<int>(std::sqrt(bytes / p.bytes())) + 13; }

void check_level3_beyond(Precision p, std::size_t bytes) {
  const int n = order_beyond(p, bytes);
  const int thin = n * n / 20;
  for (const std::string& routine : level3_routines(p)) {
    const Level3 square = random_level3(p, routine, n, n + 5, 70);
    check_level3(p, square);
    if (!square.has_side()) check_routine(p, routine, {20, 20, thin});
    if (!square.has_triangular_output()) check_routine(p, routine, pick({Shape{thin, 20, 9}, Shape{20, thin, 9}}));
  }
}

void check_lapack_beyond(Precision p, std::size_t bytes) {
  const int n = order_beyond(p, bytes);
  for (const std::string& routine : lapack_routines()) {
    // A gels that does not fit is OpenBLAS's driver, whose calls come back to the device.
    accept_routes(routine == "gels" ? "device|mixed|cpu" : "device|mixed");
    const std::size_t before = opencl::usage().downloaded_bytes;
    check_routine(p, routine, {n + 20, n, 30});
    CHECK(opencl::usage().downloaded_bytes > before, "the device delivered nothing");
  }
  accept_routes("device|mixed");
  for (const int column : {n / 3, n - 2}) {
    check_singular_lu(p, n + 20, n, column);
    check_indefinite_cholesky(p, pick({'L', 'U'}), n, column);
  }
}

CHILD(under_cap) {
  capture_log();
  const Precision p{arguments[1][0]};
  const std::size_t cap = std::atoi(arguments[2].c_str()) * mebibyte;
  arguments[0] == "level3" ? check_level3_beyond(p, cap) : check_lapack_beyond(p, cap);
  expect_peak_within(cap);
}

void check_under_cap(const char* layer, Precision p) {
  // A cap of 2 MiB is small enough for PoCL to pass it in every precision.
  const char* cap = on_gpu() && !p.is_single() ? "16" : "2";
  in_fresh_process("under_cap", {layer, {p.letter}, cap}, {text("HOIST_DEVICE_MEMORY=%sM", cap)});
}

TEST_IN_PRECISIONS(level3_streams_through_a_memory_cap) { check_under_cap("level3", p); }

TEST_IN_PRECISIONS(lapack_is_split_around_a_memory_cap) { check_under_cap("lapack", p); }

CHILD(on_small_device) {
  capture_log();
  const bool small_in_all = arguments[0] == "memory";
  const std::size_t limit = (small_in_all ? 6 : 2) * mebibyte;
  opencl::override_device_property(small_in_all ? global_memory : largest_allocation, limit);
  check_level3_beyond({'d'}, limit);
  accept_routes("device|mixed");
  check_routine({'d'}, "getrf", {order_beyond({'d'}, limit), order_beyond({'d'}, limit), 1});
  if (small_in_all) expect_peak_within(limit);
  CHECK(opencl::usage().largest_buffer <= limit, "a buffer had %zu bytes", opencl::usage().largest_buffer);
}

TEST(calls_stream_through_a_small_device) { in_fresh_process("on_small_device", {"memory"}); }

TEST(calls_respect_the_largest_allocation) { in_fresh_process("on_small_device", {"allocation"}); }

CHILD(beside_another_process) {
  capture_log();
  const Precision p{'d'};
  const bool at_first_use = arguments[0] == "use";
  const std::size_t free_bytes = std::atoi(arguments[1].c_str()) * mebibyte;
  check_routine(p, "gemm", {9, 9, 9});
  opencl::limit_memory(free_bytes, at_first_use);
  accept_routes("device|mixed|cpu");
  for (const char* routine : {"gemm", "trsm", "getrf", "potrf"}) {
    check_routine(p, routine, {800, 800, 40});
    const LoggedCall& call = checked_call();
    CHECK(call["route"] == "device" || call["reason"] == "memory", "%s", call.line.c_str());
  }
  CHECK(opencl::usage().refused_allocations > 0, "no allocation was refused");
  CHECK(free_bytes == 0 || opencl::usage().downloaded_bytes > 4 * mebibyte, "smaller tiles were not tried");

  opencl::limit_memory(SIZE_MAX, false);
  accept_routes("device");
  check_routine(p, "gemm", {300, 300, 40});
}

TEST(refused_allocations_lead_to_smaller_tiles_or_the_cpu) {
  for (const char* when : {"creation", "use"}) {
    for (const char* free_mebibytes : {"4", "0"}) in_fresh_process("beside_another_process", {when, free_mebibytes});
  }
}

// What the device cannot take is turned from views back into OpenBLAS's flags, whole or in blocks.
CHILD(every_flag_with_little_memory) {
  capture_log();
  const Precision p{arguments[0][0]};
  const std::size_t free_bytes = std::atoi(arguments[1].c_str()) * mebibyte;
  check_routine(p, "gemm", {9, 9, 9});
  opencl::limit_memory(free_bytes, false);
  accept_routes("device|mixed|cpu");
  const int n = free_bytes > 0 ? order_beyond(p, free_bytes) : 20;
  for (const std::string& routine : level3_routines(p)) {
    for (Level3 call : with_every_flag(p, random_level3(p, routine, n, n + 3, 30))) {
      call.api = pick({Api::fortran, Api::cblas_row_major});
      check_level3(p, call);
    }
  }
  for (const std::string& routine : lapack_routines()) {
    for (int round = 0; round < (free_bytes > 0 ? 2 : 8); ++round) {
      check_routine(p, routine, {n + random_int(-9, 9), n, 30});
    }
  }
  CHECK(opencl::usage().refused_allocations > 0, "no allocation was refused");
}

TEST_IN_PRECISIONS(every_flag_survives_a_shortage_of_memory) {
  in_fresh_process("every_flag_with_little_memory", {{p.letter}, "0"});
  if (exhaustive() || p.is_complex()) in_fresh_process("every_flag_with_little_memory", {{p.letter}, "1"});
}

CHILD(idle) {
  capture_log();
  check_routine({'d'}, "gemm", {700, 700, 20});
  CHECK(opencl::usage().peak_device_bytes > 3 * mebibyte, "the call took no device memory");
  for (int tenths = 0; opencl::usage().device_bytes > bookkeeping_bytes(); ++tenths) {
    CHECK(tenths < 600, "%zu bytes are still held", opencl::usage().device_bytes);
    usleep(100000);
  }
  check_routine({'d'}, "gemm", {700, 700, 20});
}

TEST(device_memory_is_given_back_when_idle) { in_fresh_process("idle"); }

std::size_t peak_resident_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<std::size_t>(usage.ru_maxrss) << 10;
}

CHILD(half_a_gibibyte) {
  capture_log();
  const Precision p{'z'};
  const int n = 5800;
  check_routine(p, "gemm", {9, 9, 9});
  std::vector<Value> c(static_cast<std::size_t>(n) * n, 1);
  const Matrix ones(p, Dense(n, 2, 1));
  const std::size_t before = peak_resident_bytes();
  blas(Api::fortran, p, "gemm", {'N', 'T', n, n, 2, Value(1), ones, ones.ld(), ones, ones.ld(), Value(3), c.data(), n});
  CHECK(std::all_of(c.begin(), c.end(), [](Value value) { return value == 5.0; }), "the result is wrong");
  // PoCL's device memory is the host's too.
  const std::size_t allowed = 256 * mebibyte + (on_gpu() ? 0 : opencl::usage().peak_device_bytes);
  const std::size_t taken = peak_resident_bytes() - before + opencl::usage().pinned_bytes;
  CHECK(taken <= allowed, "the call took %zu MiB of host memory", taken / mebibyte);
}

TEST(host_memory_does_not_grow_with_the_call) { in_fresh_process("half_a_gibibyte", {}, {"HOIST_DEVICE_MEMORY=64M"}); }

// The traffic of one call, in units of its n x n matrix.
void expect_traffic(const char* routine, int n, double up, double down) {
  const Precision p{'s'};
  const opencl::Usage before = opencl::usage();
  check_routine(p, routine, {n, n, 2});
  const double matrix = 1.0 * n * n * p.bytes();
  const double uploaded = (opencl::usage().uploaded_bytes - before.uploaded_bytes) / matrix;
  const double downloaded = (opencl::usage().downloaded_bytes - before.downloaded_bytes) / matrix;
  CHECK(uploaded <= up && downloaded <= down, "%s moved %.2f matrices up and %.2f down", routine, uploaded, downloaded);
}

TEST(factorisations_make_one_trip_and_triangles_travel_alone) {
  check_routine({'s'}, "gemm", {9, 9, 9});  // starts the device, which has traffic of its own
  for (const char* routine : {"getrf", "gesv", "geqrf", "getri"}) expect_traffic(routine, 600, 1.05, 1.05);
  // Pieces are rectangles, which overhang the diagonal.
  expect_traffic("syrk", 4000, 0.6, 0.6);
}

}  // namespace
}  // namespace hoist::test
