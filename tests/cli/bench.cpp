#include "tests/cli/command.hpp"

namespace hoist::test {
namespace {

const Words no_device{"HOIST_DEVICE=none"};

std::string faulty_library() { return test_file("libfaulty_library.so"); }

TEST(bench_times_the_device_beside_a_peer) {
  const Outcome outcome =
      expect_success(hoist_command({"bench", "dgemm", "--sizes", "70x50x30", "--against", "OpenBLAS", "--json"}));
  expect_json(outcome.out,
              "[(r['library'], r['status'], r.get('route')) for r in data] == [('hoist', 'ok', 'device'), ('OpenBLAS', "
              "'ok', None)]");
  expect_json(outcome.out, "data[0]['device'] and data[0]['sizes'] == [70, 50, 30]");
  expect_json(outcome.out, "all(abs(r['gflops'] * r['seconds'] - 2 * 70 * 50 * 30 / 1e9) < 1e-12 for r in data)");
  expect_json(outcome.out, "abs(data[1]['ratio'] * data[0]['seconds'] / data[1]['seconds'] - 1) < 1e-9");
}

TEST(bench_shows_a_call_that_stays_on_the_cpu) {
  expect_text(expect_success(hoist_command({"bench", "dgemm", "-s", "8", "--default-routing"})).out, {"cpu (small)"});
  expect_text(expect_success(hoist_command({"bench", "dgemm", "-s", "8"}, {"HOIST_THRESHOLD=100"})).out,
              {"cpu (small)"});
  expect_text(expect_success(hoist_command({"bench", "dgemm", "-s", "8"}, no_device)).out,
              {"Device: none", "cpu (no-device)"});
}

TEST(residuals_accept_openblas_for_every_routine_flag_and_shape) {
  const Outcome outcome = expect_success(hoist_command(
      {"bench", "all:all", "-s", "1,7x3x4,33x40x9", "--beta", "1.3", "--pad", "3", "--repeat", "2", "--json"},
      no_device));
  expect_json(outcome.out, "all(r['status'] == 'ok' or 'gemmt' in r['routine'] for r in data) and len(data) > 2000");
}

TEST(residuals_reject_a_library_that_does_nothing) {
  const std::string script = R"(
    "$1" bench all -s 1 -r 1 | awk -F '[: ]' 'NR > 2 { print "void " $1 "_(void) {}" }' > idle.c
    cc -shared -fPIC idle.c -o libidle.so
    "$1" bench all:all -s 12x9x5 -r 1 --against libidle.so --json)";
  const Outcome outcome = expect_status(1, shell(script, {tree_file("bin/hoist")}, no_device));
  expect_json(outcome.out, "{r['status'] for r in data if r['library'] == 'libidle.so'} == {'wrong', 'failed'}");
}

TEST(bench_outlives_a_wrong_crashing_hanging_or_incomplete_library) {
  const Outcome outcome = expect_status(1, hoist_command({"bench", "cgemm", "zgemm", "dgemm", "dpotrf", "-s", "65",
                                                          "-a", faulty_library(), "--timeout", "3", "--json"},
                                                         no_device));
  expect_json(outcome.out, "[r['status'] for r in data[1::2]] == ['failed', 'failed', 'wrong', 'missing']");
  expect_text(outcome.out, {"Floating point exception", "no answer in 3 s"});
}

TEST(bench_leaves_no_files_when_it_is_interrupted) {
  const std::string script = R"(
    mkfifo rows
    mkdir temporary
    TMPDIR=temporary "$1" bench zgemm -s 4 -a "$2" > rows &
    exec < rows
    grep -m 1 hoist
    kill -TERM $!
    wait $! || echo "status $?"
    rmdir temporary)";
  expect_text(expect_success(shell(script, {tree_file("bin/hoist"), faulty_library()}, no_device)).out, {"status 143"});
}

TEST(bench_reads_names_flags_and_sizes_in_any_ordinary_spelling) {
  const auto expect_cases = [](Words arguments, const std::string& expected) {
    arguments.insert(arguments.begin(), {"bench", "--json", "-r", "1"});
    expect_json(expect_success(hoist_command(arguments, no_device)).out,
                "' '.join(r['routine'] + r['flags'] + str(r['sizes']) for r in data) == '" + expected + "'");
  };
  expect_cases({"DTRSM_:rutn", "-s", "3X4, 5"}, "dtrsmRUTN[3, 4] dtrsmRUTN[5, 5]");
  expect_cases({"-s", "2", "dtrsm:R?,dgemm:C"}, "dtrsmRLNN[2, 2] dtrsmRUNN[2, 2] dgemmTN[2, 2, 2]");
  expect_cases({"syev:N", "-p", "D,z", "-s", "2"}, "dsyevNL[2] zheevNL[2]");
  expect_cases({"dsyrk", "dgels", "dorgqr", "-s", "9x4"}, "dsyrkLN[9, 4] dgelsN[9, 4, 1] dorgqr[9, 4, 4]");
}

TEST(bench_names_the_cause_of_bad_input) {
  const auto expect_refusal = [](Words arguments, const std::string& cause) {
    arguments.insert(arguments.begin(), "bench");
    expect_text(expect_status(2, hoist_command(arguments)).err, {cause});
  };
  expect_refusal({}, "name a routine");
  expect_refusal({"dgem"}, "'dgem' names no routine");
  expect_refusal({"dtrsm:X"}, "LR LU NTC NU");
  expect_refusal({"dgetrf:L"}, "it has none");
  for (const char* size : {"0", "4x", "1.5", "1x2x3x4", "99999999999"}) expect_refusal({"dgemm", "-s", size}, size);
  expect_refusal({"dgemm", "--repeat", "0"}, "--repeat");
  expect_refusal({"dgemm", "--against", "nothing"}, "libnothing.so");
  expect_refusal({"dgemm", "--plot", scratch_folder() + "/no/chart.svg"}, "No such file");
  expect_text(expect_status(1, hoist_command({"bench", "dgemm", "-s", "2000000000"}, no_device)).out, {"do not fit"});
}

TEST(chart_is_well_formed_whatever_a_library_is_called) {
  const std::string script = R"(
    cp "$2" '<b>&.so'
    "$1" bench dgemm dgetrf -s 8,16 -a openblas -a './<b>&.so' --plot chart.svg >&2
    python3 -c 'import xml.etree.ElementTree as e; print(*e.parse("chart.svg").getroot().itertext())')";
  expect_text(expect_success(shell(script, {tree_file("bin/hoist"), faulty_library()}, no_device)).out,
              {"<b>&.so", "openblas", "dgemm:NN, GFLOP/s", "dgetrf, GFLOP/s"});
}

// A stand-in that shows the settings it is started with, and computes with OpenBLAS.
TEST(nvblas_is_pinned_and_gets_only_tiles_that_differ) {
  const std::string script = R"(
    echo 'int system(const char*); __attribute__((constructor)) void show(void) { system("cat $NVBLAS_CONFIG_FILE"); }' > show.c
    cc -shared -fPIC show.c -o libnvblas.so -Wl,--no-as-needed -l:libopenblas.so.0
    "$1" bench dgemm -s 20 -a ./libnvblas.so --nvblas-tiles 64,32,16)";
  const Outcome outcome = expect_success(shell(script, {tree_file("bin/hoist")}, no_device));
  expect_text(outcome.err, {"NVBLAS_AUTOPIN_MEM_ENABLED", "NVBLAS_TILE_DIM 32", "NVBLAS_TILE_DIM 16"});
  CHECK(!contains(outcome.err, "NVBLAS_TILE_DIM 64"), "%s", outcome.err.c_str());
}

TEST(check_passes_on_the_device) {
  const Outcome outcome = expect_success(
      hoist_command({"check", "dgemm", "dtrsm", "dsyrk", "--time", "3", "--json"}, {"HOIST_THRESHOLD=9999"}));
  expect_json(outcome.out, "data['passed'] and data['device'] and len(data['routines']) == 3");
  expect_json(outcome.out, "all(r['cases'] == r['device_cases'] > 0 and r['largest'] > 128 for r in data['routines'])");
}

TEST(check_fails_for_a_wrong_result_a_stray_write_and_a_crash) {
  const std::string script = R"(mkdir bin lib; cp "$1" bin; cp "$2" lib/libhoist.so.0; bin/hoist check gemm:NN -p sdc)";
  expect_text(expect_status(1, shell(script, {tree_file("bin/hoist"), faulty_library()})).out,
              {"FAILED sgemm:NN at size 133x129x67: it wrote outside",
               "FAILED dgemm:NN at size 133x129x67: the residual", "FAILED cgemm:NN at size 133x129x67: crashed"});
}

TEST(check_does_not_pass_without_a_device) {
  expect_text(expect_status(3, hoist_command({"check"}, no_device)).err, {"hoist doctor"});
}

}  // namespace
}  // namespace hoist::test
