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

// The bus and the arithmetic overlap only in part.
double streaming_seconds(const Speeds& speeds, const Cost& cost) {
  const double moving = cost.bytes / speeds.bus_bytes;
  const double computing = cost.flops / speeds.gemm_flops;
  return std::max(moving, computing) + std::min(moving, computing) / 2;
}

// What the samples took beyond streaming is latency: of the pipeline as it fills, and of steps that wait for each
// other.
double device_seconds(const Speeds& speeds, const std::vector<Sample>& samples, const Cost& cost) {
  const auto excess = [&](const Sample& sample) {
    return std::max(sample.device_seconds - streaming_seconds(speeds, sample.cost), 0.0);
  };
  const double least = excess(samples.front());
  double latency = interpolate(samples, bytes_of, excess, least, 0, cost);
  if (const Sample& last = samples.back(); last.cost.serial_columns > 0) {
    const double per_column = excess(last) / last.cost.serial_columns;
    latency = std::max(latency, interpolate(samples, columns_of, excess, least, per_column, cost));
  }
  return streaming_seconds(speeds, cost) + latency;
}

Cost scaled(const Cost& square, double factor, double flops_power = 3) {
  return {square.order * factor, square.flops * std::pow(factor, flops_power), square.bytes * factor * factor,
          square.serial_columns * factor, square.cpu_efficiency};
}

// A thin call can keep more threads busy than the square one with as many flops. It does not beat the rate of the
// square one with as many bytes.
double cpu_seconds(double gemm_flops, const std::vector<Sample>& samples, const Cost& cost) {
  const Sample& last = samples.back();
  const double at_best = std::min(1 / gemm_flops, last.cpu_seconds / cpu_load(last.cost));
  const Cost square = std::ranges::max(cost, scaled(last.cost, std::sqrt(cost.bytes / last.cost.bytes)), {}, cpu_load);
  const double seconds = interpolate(samples, cpu_load, std::mem_fn(&Sample::cpu_seconds), 0, at_best, square);
  return seconds * cpu_load(cost) / cpu_load(square);
}

}  // namespace

bool Estimate::device_wins() const { return margin * device_seconds + margin_seconds < cpu_seconds; }

Estimate estimate(const Timings& timings, std::string_view routine, const Cost& cost, const Conditions& conditions) {
  const std::vector<Sample>& samples = samples_of(timings, routine);
  // One that does not fit is cut along each of its three dimensions.
  const double cuts = cost.bytes > conditions.memory ? 2 * std::sqrt(cost.bytes / conditions.memory) : 1;
  const double device = std::pow(cuts, 3) * device_seconds(timings.speeds, samples, scaled(cost, 1 / cuts));
  return {cpu_seconds(timings.cpu_flops, samples, cost) / conditions.cpu_speedup, device * conditions.sharers};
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

double guess_cpu_seconds(const Cost& cost, Precision precision, int threads) {
  const double flops_of_a_thread = is_double(precision) ? 40e9 : 80e9;
  return cpu_load(cost) / (threads * flops_of_a_thread);
}

bool is_promising(const Cost& cost) { return cpu_load(cost) > 16 * cost.bytes; }

double longest_device_seconds(const Speeds& speeds, const Cost& cost) {
  constexpr double slowest_column = 0.01;
  const double load = std::min(cpu_load(cost), 10 * cost.flops);  // what is hard for the CPU is hard for the device
  return 100 * (load / speeds.gemm_flops + cost.bytes / speeds.bus_bytes) + cost.serial_columns * slowest_column;
}

}  // namespace hoist::dispatch
