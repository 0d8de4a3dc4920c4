// How long a call takes on each route. A few speeds of the machine give a first answer, and timings of square cases
// refine it. A call moves only if it wins by a wide margin.
#pragma once

#include "dispatch/cache/records.hpp"

namespace hoist::dispatch {

// No routine gains from the device below the work of its square case of this size.
inline constexpr Index smallest_threshold = 128;
// Nor is a family worth examining for calls below this one.
inline constexpr Index unmeasured_threshold = 2 * smallest_threshold;

// What differs from the conditions under which the timings were taken.
struct Conditions {
  double sharers = 1;           // processes or threads that take turns on the device while each has cores of its own
  double cpu_speedup = 1;       // from threads that the CPU library has been given since
  bool is_unoptimised = false;  // the CPU library, which matters until it has been timed
  double memory = 1e18;         // bytes of the device that the call may use
};

struct Estimate {
  double cpu_seconds = 0;
  double device_seconds = 0;

  bool device_wins() const;
  double gain() const { return cpu_seconds - device_seconds; }
};

// What to judge by: the stored timings if they were measured, and else what follows from the speeds.
Timings best_timings(const std::optional<Timings>& stored, const Speeds& speeds, const Request& request);

Estimate estimate(const Timings& timings, std::string_view routine, const Cost& cost,
                  const Conditions& conditions = {});

// Shares by speed among as many of the fastest devices as gain clearly, or none if one alone is as good. The places are
// positions in `devices`. With `shares_copiers`, all bytes pass through the same threads.
std::vector<Share> best_shares(std::span<const Timings* const> devices, std::string_view routine, const Cost& cost,
                               double common_bytes, bool shares_copiers);

// The size from which the routine's square case goes to the device, if it ever does.
std::optional<Index> threshold(const Timings& timings, std::string_view routine);

// For a machine that has not been measured: an ordinary CPU's time, and whether a fast GPU could beat it.
double guess_cpu_seconds(const Cost& cost, Precision precision, int threads, bool is_unoptimised);
bool is_promising(const Cost& cost);

// What no working device exceeds, however busy.
double longest_device_seconds(const Timings& timings, const Cost& cost);

}  // namespace hoist::dispatch
