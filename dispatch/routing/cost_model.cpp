#include "dispatch/routing/cost_model.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

namespace hoist::dispatch {
namespace {

// These cover the error of the model, the CPU's next call finding its caches cold, and OpenBLAS's short calls, which
// take twice as long in one process as in another.
constexpr double margin = 1.5;
constexpr double margin_seconds = 4e-4;
constexpr double largest_threshold = 1 << 16;

// For a family that has not been timed.
constexpr double link_efficiency = 0.7;         // of pinned memory's speed, with both directions in use
constexpr double copy_bytes_of_a_thread = 6e9;  // a second
constexpr double call_seconds = 2.5e-4;
constexpr double device_step_seconds = 3.5e-6;  // about one launch
constexpr double cpu_step_seconds = 2e-6;       // in which the library's threads wait for each other
constexpr double unoptimised_flops = 4e9;
constexpr double reference_threads = 16;  // for which Cost::cpu_efficiency holds

const std::vector<Sample>& samples_of(const Timings& timings, std::string_view routine) {
  const auto own = std::ranges::find(timings.routines, routine, &RoutineTimings::routine);
  return (own != timings.routines.end() ? *own : timings.routines.front()).samples;
}

// The flops of a GEMM that keeps the CPU busy for as long.
double cpu_load(const Cost& cost) { return cost.flops / cost.cpu_efficiency; }
double bytes_of(const Cost& cost) { return cost.bytes; }
double columns_of(const Cost& cost) { return cost.serial_columns; }

// The polygon through the samples, at `cost`. It starts from the height `origin`, and goes on with `final_slope`.
template <class Height>
double interpolate(const std::vector<Sample>& samples, double (*position)(const Cost&), Height height, double origin,
                   double final_slope, const Cost& cost) {
  const double x = position(cost);
  double last_x = 0;
  double last_y = origin;
  for (const Sample& sample : samples) {
    const double next_x = position(sample.cost);
    if (x < next_x) return last_y + (height(sample) - last_y) * (x - last_x) / (next_x - last_x);
    last_x = next_x;
    last_y = height(sample);
  }
  return last_y + (x - last_x) * final_slope;
}

// A GEMM's speed on this many threads, two of which often share a core.
double threads_flops(double core_flops, int threads) { return core_flops * (0.45 + 0.55 * threads); }

double link_share(const Speeds& speeds, double sharers) { return link_efficiency * speeds.link_bytes / sharers; }

// The bus and the arithmetic overlap only in part. Each sharer of the device has copying threads of its own.
double streaming_seconds(const Timings& timings, const Cost& cost, double sharers = 1) {
  const double bus_bytes =
      sharers > 1 ? std::min(timings.bus_bytes, link_share(timings.speeds, sharers)) : timings.bus_bytes;
  const double moving = cost.bytes / bus_bytes;
  const double computing = sharers * cost.flops / timings.speeds.gemm_flops;
  return std::max(moving, computing) + std::min(moving, computing) / 2;
}

// What a call takes beyond streaming: while the pipeline fills, and in steps that wait for each other.
double latency_seconds(const Timings& timings, std::string_view routine, const Cost& cost) {
  if (!timings.is_measured) return call_seconds + cost.serial_columns * device_step_seconds;
  const std::vector<Sample>& samples = samples_of(timings, routine);
  const auto excess = [&](const Sample& sample) {
    return std::max(sample.device_seconds - streaming_seconds(timings, sample.cost), 0.0);
  };
  const double least = excess(samples.front());
  const double latency = interpolate(samples, bytes_of, excess, least, 0, cost);
  const Sample& last = samples.back();
  if (last.cost.serial_columns == 0) return latency;
  const double per_column = excess(last) / last.cost.serial_columns;
  return std::max(latency, interpolate(samples, columns_of, excess, least, per_column, cost));
}

// By Amdahl's law: what a routine loses against GEMM is work that its threads do not share.
double modelled_cpu_seconds(double gemm_flops, int threads, bool is_unoptimised, const Cost& cost) {
  const double unshared = (1 / cost.cpu_efficiency - 1) / reference_threads;
  const double seconds =
      cost.flops / gemm_flops * (1 + threads * unshared) + (threads > 1 ? cost.serial_columns * cpu_step_seconds : 0);
  return is_unoptimised ? std::max(seconds, cost.flops / unoptimised_flops) : seconds;
}

Cost scaled(const Cost& square, double factor, double flops_power = 3) {
  return {square.order * factor, square.flops * std::pow(factor, flops_power), square.bytes * factor * factor,
          square.serial_columns * factor, square.cpu_efficiency};
}

// A thin call can keep more threads busy than the square one with as many flops. It does not beat the rate of the
// square one with as many bytes.
double measured_cpu_seconds(const Timings& timings, std::string_view routine, const Cost& cost) {
  const std::vector<Sample>& samples = samples_of(timings, routine);
  const Sample& last = samples.back();
  const double at_best = std::min(1 / timings.cpu_flops, last.cpu_seconds / cpu_load(last.cost));
  const Cost square = std::ranges::max(cost, scaled(last.cost, std::sqrt(cost.bytes / last.cost.bytes)), {}, cpu_load);
  const double seconds = interpolate(samples, cpu_load, std::mem_fn(&Sample::cpu_seconds), 0, at_best, square);
  return seconds * cpu_load(cost) / cpu_load(square);
}

}  // namespace

bool Estimate::device_wins() const { return margin * device_seconds + margin_seconds < cpu_seconds; }

Timings best_timings(const std::optional<Timings>& stored, const Speeds& speeds, const Request& request) {
  if (stored && stored->is_measured) return *stored;
  return {.speeds = speeds,
          .bus_bytes = std::min(link_share(speeds, 1), request.copy_threads * copy_bytes_of_a_thread),
          .cpu_flops = threads_flops(speeds.core_flops, request.cpu.threads),
          .cpu_threads = request.cpu.threads,
          .routines = stored ? stored->routines : std::vector<RoutineTimings>()};
}

Estimate estimate(const Timings& timings, std::string_view routine, const Cost& cost, const Conditions& conditions) {
  // One that does not fit is cut along each of its three dimensions.
  const double cuts = cost.bytes > conditions.memory ? 2 * std::sqrt(cost.bytes / conditions.memory) : 1;
  const Cost piece = scaled(cost, 1 / cuts);
  const double piece_seconds = streaming_seconds(timings, piece, conditions.sharers) +
                               conditions.sharers * latency_seconds(timings, routine, piece);
  const double cpu = timings.is_measured ? measured_cpu_seconds(timings, routine, cost)
                                         : modelled_cpu_seconds(timings.cpu_flops, timings.cpu_threads,
                                                                conditions.is_unoptimised, cost);
  return {cpu / conditions.cpu_speedup, std::pow(cuts, 3) * piece_seconds};
}

std::vector<Share> best_shares(std::span<const Timings* const> devices, std::string_view routine, const Cost& cost,
                               double common_bytes, bool shares_copiers) {
  constexpr double least_gain = 1.15;
  constexpr double handover_seconds = 1e-3;
  std::vector<Share> speeds;
  speeds.reserve(devices.size());
  for (const Timings* timings : devices)
    speeds.push_back({std::ssize(speeds), 1 / estimate(*timings, routine, cost).device_seconds});
  std::ranges::stable_sort(speeds, std::greater(), &Share::fraction);
  std::vector<Share> best;
  double to_beat = 1 / speeds.front().fraction / least_gain - handover_seconds;
  for (auto end = speeds.begin() + 1; end++ != speeds.end();) {
    std::vector<Share> shares(speeds.begin(), end);
    double total = 0;
    for (const Share& share : shares) total += share.fraction;
    double longest = 0;
    double copying = 0;
    for (auto& [place, fraction] : shares) {
      fraction /= total;
      Cost part = cost;
      part.flops *= fraction;
      part.bytes = common_bytes + fraction * (cost.bytes - common_bytes);
      longest = std::max(longest, estimate(*devices[place], routine, part).device_seconds);
      copying += shares_copiers ? part.bytes / devices[place]->bus_bytes : 0;
    }
    if (const double seconds = std::max(longest, copying); seconds < to_beat) best = shares, to_beat = seconds;
  }
  return best;
}

std::optional<Index> threshold(const Timings& timings, std::string_view routine) {
  constexpr double step = 1.04;
  if (timings.routines.empty()) return std::nullopt;
  const Cost& first = samples_of(timings, routine).front().cost;
  const Cost& square = samples_of(timings, routine).back().cost;
  // The flops of a condition estimate grow only with the square of the size.
  const double power =
      square.order > first.order ? std::log(square.flops / first.flops) / std::log(square.order / first.order) : 3;
  std::optional<Index> least;
  for (auto n = static_cast<Index>(largest_threshold); n >= smallest_threshold; n = static_cast<Index>(n / step)) {
    if (estimate(timings, routine, scaled(square, n / square.order, power)).device_wins()) {
      least = n;
    } else if (least) {
      break;
    }
  }
  return least;
}

double guess_cpu_seconds(const Cost& cost, Precision precision, int threads, bool is_unoptimised) {
  return modelled_cpu_seconds(threads_flops(is_double(precision) ? 50e9 : 100e9, threads), threads, is_unoptimised,
                              cost);
}

bool is_promising(const Cost& cost) { return cpu_load(cost) > 16 * cost.bytes; }

double longest_device_seconds(const Timings& timings, const Cost& cost) {
  constexpr double slowest_column = 0.01;
  const double load = std::min(cpu_load(cost), 10 * cost.flops);  // what is hard for the CPU is hard for the device
  return 100 * (load / timings.speeds.gemm_flops + cost.bytes / timings.bus_bytes) +
         cost.serial_columns * slowest_column;
}

}  // namespace hoist::dispatch
