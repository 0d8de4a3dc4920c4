#include "gpu/schur/balance.hpp"

#include <cmath>
#include <numeric>

#include "gpu/blas/elementwise.hpp"
#include "gpu/runtime/errors.hpp"

namespace hoist::gpu {
namespace {

std::vector<std::int32_t> read_integers(Session& session, const DeviceView& from, Index count) {
  std::vector<std::int32_t> integers(count);
  session.read(from, std::span(integers));
  return integers;
}

}  // namespace

Balance::Balance(Session& session, const HostView& host, const DeviceView& a, bool permutes, bool scales,
                 const DeviceView& balanced)
    : session_(session),
      balancing_{{0, a.rows}, std::vector<double>(a.rows, 1)},
      exponents_(session.allocate(real_of(a.precision), a.rows, 1)) {
  if (permutes) isolate(host, a);
  gather(session.main, 1, a, permutation_.indices(), permutation_.indices(), balanced);
  fill(session.main, 0, 0, exponents_);
  if (scales && balancing_.active.size() > 1) scale(balanced);
}

// A row with nothing off the diagonal goes to the end, and then such a column to the beginning. The device counts the
// entries, so the host reads only the columns and rows that leave.
void Balance::isolate(const HostView& host, const DeviceView& a) {
  const Index n = a.rows;
  const DeviceView on_device = session_.allocate(Precision::s, 2 * n, 1);
  session_.main.launch({"balance", "count_off_diagonal"}, a.precision, {n}, {a, on_device.memory});
  std::vector<std::int32_t> counts = read_integers(session_, on_device, 2 * n);
  std::vector<std::int32_t> order(n);
  std::ranges::iota(order, 0);
  Range& active = balancing_.active;

  for (const bool rows : {true, false}) {
    const std::span left = std::span(counts).subspan(rows ? 0 : n, n);
    const HostView lines = rows ? host : host.transposed();
    for (Index tried = 0; active.size() > 1 && tried < active.size();) {
      const Index found = rows ? active.end - 1 - tried : active.begin + tried;
      if (++tried, left[order[found]] != 0) continue;
      const Index place = rows ? --active.end : active.begin++;
      balancing_.factors[place] = static_cast<double>(found);
      std::swap(order[place], order[found]);
      for (Index i = 0; i < n; ++i) left[i] -= load_scalar(a.precision, address_of(lines, i, order[place])) != 0.0;
      tried = 0;
    }
  }
  if (active.size() < n) permutation_ = {session_, std::move(order)};
}

// Most matrices need nothing, which all indices can find out at once. From the first that does on, they go in turn.
void Balance::scale(const DeviceView& balanced) {
  constexpr int most_sweeps = 1000;
  constexpr Index indices_in_a_launch = 512;  // which keeps a launch short enough for a GPU that drives a screen
  const Range active = balancing_.active;
  const DeviceView wishes = session_.allocate(Precision::s, active.size(), 1);
  for (int sweep = 0;; ++sweep) {
    session_.main.launch({"balance", "find_unbalanced"}, balanced.precision, {active.size()},
                         {balanced, active.begin, active.end, exponents(), wishes.memory});
    const std::vector<std::int32_t> wished = read_integers(session_, wishes, active.size());
    const Index first = std::ranges::find_if(wished, [](int exponent) { return exponent != 0; }) - wished.begin();
    if (first == active.size()) break;
    if (sweep == most_sweeps) throw Declined(Declined::Cause::no_convergence);
    for_each_range({active.begin + first, active.end}, indices_in_a_launch, [&](Range some) {
      session_.main.launch({"balance", "balance_in_turn"}, balanced.precision, {1},
                           {balanced, active.begin, active.end, exponents(), some.begin, some.end});
    });
  }
  const std::vector<std::int32_t> exponents = read_integers(session_, exponents_, active.end);
  for (Index i = active.begin; i < active.end; ++i) balancing_.factors[i] = std::ldexp(1, exponents[i]);
}

}  // namespace hoist::gpu
