#include "dispatch/log/tally.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "base/clock.hpp"
#include "base/shared_list.hpp"
#include "dispatch/settings.hpp"

namespace hoist::dispatch {

constexpr std::size_t reasons = static_cast<std::size_t>(Reason::no_gpu_form) + 1;

struct TallyRow {
  // The calls whose sizes have a product within a factor of four, and the latest of them.
  struct SizeClass {
    std::atomic<double> seconds = 0;
    std::array<std::atomic<Index>, 3> sizes{};
  };
  struct Totals {
    std::atomic<Index> device_calls = 0;
    std::atomic<double> device_seconds = 0;
    std::atomic<Index> cpu_calls = 0;
    std::array<std::atomic<double>, reasons> cpu_seconds{};
    std::array<std::atomic<Index>, reasons> large_on_cpu{};
    std::array<SizeClass, 28> size_classes{};
    std::atomic<Index> open_calls = 0;
    std::atomic<double> open_since = 0;  // added over those
    std::atomic<SizeClass*> latest = nullptr;
  };

  explicit TallyRow(std::string_view routine)
      : usual_reason(find_routine(routine) ? Reason::small : Reason::no_gpu_form) {
    routine.copy(name.data(), name.size() - 1);
  }

  SizeClass& note_sizes(const Sizes& sizes) {
    double volume = 1;
    for (const Index size : sizes) volume *= static_cast<double>(std::max<Index>(size, 1));
    SizeClass& own =
        totals.size_classes.at(std::min<std::size_t>(std::ilogb(volume) / 2, totals.size_classes.size() - 1));
    for (std::size_t i = 0; i < sizes.size(); ++i) own.sizes.at(i).store(sizes.at(i), std::memory_order_relaxed);
    totals.latest.store(&own, std::memory_order_relaxed);
    return own;
  }

  void add(bool on_device, Reason reason, const Sizes& sizes, double seconds) {
    ++(on_device ? totals.device_calls : totals.cpu_calls);
    (on_device ? totals.device_seconds : totals.cpu_seconds.at(std::to_underlying(reason))) += seconds;
    note_sizes(sizes).seconds += seconds;
  }

  std::array<char, 32> name{};
  Reason usual_reason;  // for a call that no entry point has looked at
  Totals totals;
};

namespace {

// What must outlast the frame of a thread's outer call, in case that is left by a jump.
struct OpenCall {
  OuterCall* call = nullptr;
  TallyRow* row = nullptr;
  double since = 0;

  void close() {
    if (row != nullptr) --row->totals.open_calls, row->totals.open_since -= since;
    *this = {};
  }
};

constinit SharedList<TallyRow> rows;
constinit std::atomic<bool> was_begun = false;
constinit std::atomic<double> start_seconds = 0;
constinit std::atomic<double> starting_seconds = 0;
constinit thread_local OpenCall open_call;
Stopwatch lifetime;

RoutineTotals totals_of(const TallyRow& row, double now, bool open_calls) {
  const TallyRow::Totals& kept = row.totals;
  const Index open = open_calls ? kept.open_calls.load() : 0;
  const double open_seconds = open > 0 ? std::max(static_cast<double>(open) * now - kept.open_since, 0.0) : 0;
  RoutineTotals totals{row.name.data(), kept.device_calls, kept.device_seconds, kept.cpu_calls + open};
  for (std::size_t i = 0; i < reasons; ++i) {
    const double seconds = kept.cpu_seconds.at(i) + (Reason(i) == row.usual_reason ? open_seconds : 0);
    if (seconds > 0) totals.cpu_seconds_by_reason[name_of(Reason(i))] = seconds;
    if (kept.large_on_cpu.at(i) > 0) totals.large_on_cpu[name_of(Reason(i))] = kept.large_on_cpu.at(i);
    totals.cpu_seconds += seconds;
  }
  const auto typical = std::ranges::max_element(kept.size_classes, {}, [&](const TallyRow::SizeClass& each) {
    return each.seconds + (&each == kept.latest ? open_seconds : 0);
  });
  for (const Index size : typical->sizes) {
    if (size >= 0) totals.sizes.push_back(size);
  }
  return totals;
}

}  // namespace

TallyRow* tally_row(std::string_view routine) {
  return rows.find_or_add([&](const TallyRow& row) { return routine == row.name.data(); }, routine);
}

bool OuterCall::encloses(const void* frame) {
  return open_call.call != nullptr && open_call.call->mark_.encloses(frame);
}

void OuterCall::begin(TallyRow* row, const Sizes& sizes) {
  open_call.close();
  open_call = {this, row, lifetime.seconds()};
  mark_.set();
  if (row == nullptr) return;
  sizes_ = sizes;
  reason_ = row->usual_reason;
  row->note_sizes(sizes);
  row->totals.open_since += open_call.since;
  ++row->totals.open_calls;
}

void OuterCall::end() {
  const double seconds = std::max(lifetime.seconds() - open_call.since - elsewhere_, 0.0);
  mark_.clear();
  if (open_call.call != this) return;
  TallyRow* row = open_call.row;
  open_call.close();
  if (row != nullptr) row->add(on_device_, reason_, sizes_, seconds);
}

void OuterCall::note(const Call& call, bool is_outer, const Sizes& sizes, double seconds) {
  if (!encloses(&call) || open_call.row == nullptr) return;
  OuterCall& outer = *open_call.call;
  const Reason reason = call.reason;
  if (reason != Reason::none && reason != Reason::small && reason != Reason::trivial &&
      (is_outer || open_call.row->usual_reason == Reason::no_gpu_form)) {
    ++open_call.row->totals.large_on_cpu.at(std::to_underlying(reason));
  }
  start_seconds += call.start_seconds;
  outer.elsewhere_ += call.start_seconds;
  seconds -= call.start_seconds;
  if (reason == Reason::starting && call.is_counted) starting_seconds += seconds;
  if (is_outer) {
    outer.on_device_ = call.device_worked;
    outer.reason_ = reason;
  } else if (TallyRow* own = call.device_worked ? tally_row(call.name()) : nullptr) {
    own->add(true, reason, sizes, seconds);
    outer.elsewhere_ += seconds;
  }
}

bool keeps_tally() { return was_begun || settings().wants_summary(); }

void begin_tally() { was_begun = true; }

Summary read_tally(bool open_calls) {
  const double now = lifetime.seconds();
  Summary own{{}, {}, now, now, start_seconds, starting_seconds};
  rows.find([&](const TallyRow& row) {
    const RoutineTotals totals = totals_of(row, now, open_calls);
    if (totals.device_calls + totals.cpu_calls > 0) own.routines.push_back(totals);
    return false;
  });
  Summary sorted;
  sorted.add(own);
  return sorted;
}

void reset_tally() {
  rows.find([](TallyRow& row) { return std::construct_at(&row.totals), false; });
  start_seconds = starting_seconds = 0;
  open_call = {};
  lifetime = {};
}

}  // namespace hoist::dispatch
