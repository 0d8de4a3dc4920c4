// An ordinary program on OpenBLAS, for bench/report to time with and without Hoist preloaded.
//
//   workload KIND SIZE COUNT    prints the seconds of the best call and of all calls
//
// With PAIRED set, every other round goes straight to OpenBLAS, and the second figure is the best of those. OpenBLAS's
// speed differs between processes by more than the cost of forwarding.
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace {

// Every argument of a Fortran routine is an address.
using Routine = void (*)(...);

struct Library {
  void* handle;
  Routine find(const char* name) const { return reinterpret_cast<Routine>(dlsym(handle, name)); }
  Routine ddot = find("ddot_"), dgemm = find("dgemm_"), dgemv = find("dgemv_"), dpotrf = find("dpotrf_");
  Routine dgeev = find("dgeev_"), dgeqp3 = find("dgeqp3_"), dsytrf = find("dsytrf_"), dgeqrf = find("dgeqrf_");
  Routine dposv = find("dposv_");
};

}  // namespace

int main(int count, char** words) {
  const int n = count == 4 ? std::atoi(words[2]) : 0;
  const int room = 256 * n;
  std::vector<double> original(static_cast<std::size_t>(n) * n);
  std::ranges::generate(original, drand48);
  std::vector<double> a = original;
  std::vector<double> c = original;
  std::vector<double> work(room);
  std::vector<double> x(2L * n);
  std::vector<int> pivots(n);
  const int unit = 1;
  const int thin = std::min(n, 4);
  const double one = 1;
  const double zero = 0;
  int info = 0;

  const std::array libraries{Library{RTLD_DEFAULT}, Library{dlopen("libopenblas.so.0", RTLD_LAZY)}};
  const Library* in = libraries.data();
  const auto gemm = [&](const int* k) {
    in->dgemm("N", "N", &n, &n, k, &one, a.data(), &n, a.data(), &n, &zero, c.data(), &n);
  };
  const std::map<std::string, std::function<void()>> kinds{
      {"ddot", [&] { in->ddot(&n, a.data(), &unit, a.data(), &unit); }},
      {"dgemm", [&] { gemm(&n); }},
      {"dpotrf", [&] { c[0] = 1, in->dpotrf("L", &n, c.data(), &n, &info); }},
      {"dposv",
       [&] {
         for (int at = 0; at < n * n; ++at) c[at] = at % (n + 1) == 0 ? 1 : 0;
         in->dposv("L", &n, &unit, c.data(), &n, a.data(), &n, &info);
       }},
      {"alternating",
       [&] {
         gemm(&n);
         in->dgemv("N", &n, &n, &one, c.data(), &n, a.data(), &unit, &zero, x.data(), &unit);
         gemm(&thin);
       }},
      {"dgeev",
       [&] {
         a = original;
         in->dgeev("N", "V", &n, a.data(), &n, x.data(), &x[n], nullptr, &unit, c.data(), &n, work.data(), &room,
                   &info);
       }},
      {"dgeqp3",
       [&] {
         a = original;
         std::ranges::fill(pivots, 0);
         in->dgeqp3(&n, &n, a.data(), &n, pivots.data(), x.data(), work.data(), &room, &info);
       }},
      {"dgeqrf", [&] { a = original, in->dgeqrf(&n, &n, a.data(), &n, x.data(), work.data(), &room, &info); }},
      {"dsytrf", [&] { a = original, in->dsytrf("L", &n, a.data(), &n, pivots.data(), work.data(), &room, &info); }},
  };
  if (n < 1 || !kinds.contains(words[1])) {
    std::fputs("usage: workload ddot|dgemm|dpotrf|dposv|alternating|dgeev|dgeqp3|dgeqrf|dsytrf SIZE COUNT\n", stderr);
    return 2;
  }

  const std::function<void()>& call = kinds.at(words[1]);
  const int batch = n < 16 ? 10000 : 1;  // the clock is slower than a tiny call
  const bool paired = std::getenv("PAIRED") != nullptr;
  std::array best{1e9, 1e9};
  double total = 0;
  for (int round = std::atoi(words[3]); round > 0; --round) {
    const int turn = paired ? round % 2 : 0;
    in = &libraries.at(turn);
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < batch; ++i) call();
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    best.at(turn) = std::min(best.at(turn), time.count() / batch);
    total += time.count();
  }
  std::printf("%.4g %.4g\n", best[0], paired ? best[1] : total);
}
