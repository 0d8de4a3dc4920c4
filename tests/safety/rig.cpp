#include "tests/safety/rig.hpp"

#include <cstdio>
#include <filesystem>

#include "dispatch/cache/store.hpp"
#include "tests/support/call.hpp"

namespace hoist::test {
namespace {

namespace fs = std::filesystem;

template <class Real>
void multiply(const std::string& routine, int m, int n, int k) {
  std::vector<Real> a(m * k);
  const std::vector<Real> b(k * n, 1);
  std::vector<Real> c(m * n, 1);
  for (int at = 0; at < m * k; ++at) a[at] = at % m % 7;
  const Value one = 1;
  call_fortran(hoist_library(), {routine[0]}, "gemm",
               {'N', 'N', m, n, k, one, a.data(), m, const_cast<Real*>(b.data()), k, one, c.data(), m});
  for (int at = 0; at < m * n; ++at) CHECK(c[at] == 1 + at % m % 7 * k, "%s is wrong at %d", routine.c_str(), at);
}

// The triangular factors of this matrix are all ones.
template <class Real>
std::vector<Real> minima(int n) {
  std::vector<Real> a(n * n);
  for (int at = 0; at < n * n; ++at) a[at] = 1 + std::min(at % n, at / n);
  return a;
}

void solve(int n) {
  std::vector<double> a = minima<double>(n);
  std::vector<double> b(a.end() - n, a.end());
  std::vector<int> pivots(n);
  int info = -1;
  call_fortran(hoist_library(), {'d'}, "gesv", {n, 1, a.data(), n, pivots, b.data(), n, &info});
  for (int i = 0; i < n; ++i) CHECK(info == 0 && pivots[i] == i + 1 && b[i] == (i + 1 == n ? 1 : 0), "dgesv is wrong");
}

template <class Real>
void factor(const std::string& routine, int n) {
  std::vector<Real> a = minima<Real>(n);
  int info = -1;
  call_fortran(hoist_library(), {routine[0]}, "potrf", {'L', n, a.data(), n, &info});
  for (int at = 0; at < n * n; ++at)
    CHECK(info == 0 && (at % n < at / n || a[at] == 1), "%s is wrong", routine.c_str());
}

CHILD(calls) {
  for (const std::string& word : arguments) {
    const std::size_t equals = word.find('=');
    if (equals == std::string::npos) call_and_check(word);
    if (equals != std::string::npos) setenv(word.substr(0, equals).c_str(), word.substr(equals + 1).c_str(), 1);
  }
}

dispatch::Store store_for(const dispatch::Request& request) {
  return {dispatch::stored_device_list(request).value().one_for(request).value(), request};
}

CHILD(pretend_slow_device) {
  const dispatch::Store store = store_for(dispatch::current_request(nullptr));
  dispatch::SelfTestResult result = store.self_test({}).value();
  result.speeds.gemm_flops = result.speeds.link_bytes = 12e9;
  result.speeds.core_flops = 50e9;
  store.store(dispatch::TypedFamily{}, result);
}

CHILD(pretend) {
  const dispatch::Request request = dispatch::current_request(fallback::Library::openblas(false));
  const dispatch::Store store = store_for(request);
  const dispatch::Speeds speeds{1e9 * std::stod(arguments[1]), 1e10 / 0.7, 1e9, 0, std::stod(arguments[2])};
  dispatch::Timings timings{speeds, 1e10, 1e9, request.cpu.threads, {{arguments[0]}}, true};
  for (const double n : {120, 240}) {
    const dispatch::Cost cost{n, 2 * n * n * n, 32 * n * n};
    timings.routines[0].samples.push_back({cost, cost.flops / 1e9, 0.01 + cost.flops / speeds.gemm_flops});
  }
  store.store(dispatch::find_routine(arguments[0]).value().family(), request.cpu, timings);
}

}  // namespace

void call_and_check(const std::string& call) {
  const std::string routine = call.substr(0, call.find(':'));
  int m = 0;
  int n = 0;
  int k = 0;
  if (std::sscanf(call.c_str() + routine.size(), ":%dx%dx%d", &m, &n, &k) == 1) n = k = m;
  if (routine == "dgesv") return solve(n);
  if (routine.ends_with("potrf")) return routine[0] == 's' ? factor<float>(routine, n) : factor<double>(routine, n);
  routine[0] == 's' ? multiply<float>(routine, m, n, k) : multiply<double>(routine, m, n, k);
}

std::string reasons(const Outcome& outcome) {
  std::string all;
  for (const LoggedCall& call : logged_calls(outcome.err)) all += (all.empty() ? "" : " ") + call["reason"];
  return all;
}

void expect_reasons(const Outcome& outcome, const std::string& expected, const std::string& warning) {
  CHECK(reasons(outcome) == expected, "expected %s: %s", expected.c_str(), outcome.describe().c_str());
  const Words lines = warnings(outcome.err);
  CHECK(warning.empty() ? lines.empty() : lines.size() == 1 && contains(lines[0], warning), "expected %s line '%s': %s",
        warning.empty() ? "no" : "one", warning.c_str(), outcome.describe().c_str());
}

Rig::Rig(Start start) {
  if (start == cold) return;
  expect_success(run_child("calls", {"dgemm:9"}, forced()));
  fs::create_directories(cache());
  fs::permissions(cache(), fs::perms::owner_all);
  for (const auto& file : fs::directory_iterator(tree_file("test-cache/hoist"))) {
    std::error_code replaced_meanwhile;
    if (!contains(file.path(), "-threads-")) fs::copy(file, cache(), replaced_meanwhile);
  }
  force({"dgemm:9"});
  trace();
}

Words Rig::files(const std::string& part) const {
  Words paths;
  for (const auto& file : fs::directory_iterator(cache())) {
    if (contains(file.path().filename(), part)) paths.push_back(file.path());
  }
  return paths;
}

Words Rig::environment(const Words& more) const {
  // The drivers keep their own caches, so that a cold rig does not cost a real compilation.
  Words all{"XDG_CACHE_HOME=" + home_ + "/cache",
            "POCL_CACHE_DIR=" + tree_file("test-cache/pocl/kcache"),
            "LD_PRELOAD=libsaboteur.so",
            text("LD_LIBRARY_PATH=%s:%s", test_file("").c_str(), std::getenv("LD_LIBRARY_PATH") ?: "/usr/lib"),
            "SABOTAGE_TRACE=" + home_ + "/trace",
            "HOIST_LOG=calls"};
  all.insert(all.end(), more.begin(), more.end());
  return all;
}

Outcome Rig::run(const Words& calls, const Words& settings) const {
  return expect_success(run_child("calls", calls, environment(settings)));
}

Outcome Rig::force(const Words& calls, const std::string& sabotage, Words settings) const {
  set_context(sabotage);
  settings.insert(settings.begin(), {"HOIST_THRESHOLD=0", "SABOTAGE=" + sabotage});
  return run(calls, settings);
}

std::string Rig::trace() const {
  std::string steps = fs::exists(home_ + "/trace") ? read_file(home_ + "/trace") : "";
  fs::remove(home_ + "/trace");
  return steps;
}

void Rig::pretend_slow_device() const { expect_success(run_child("pretend_slow_device", {}, environment({}))); }

void Rig::pretend(const std::string& routine, double device_gigaflops, double start_seconds,
                  const Words& settings) const {
  force({routine + ":9"}, "", settings);
  expect_success(
      run_child("pretend", {routine, text("%g", device_gigaflops), text("%g", start_seconds)}, environment(settings)));
  trace();
}

}  // namespace hoist::test
