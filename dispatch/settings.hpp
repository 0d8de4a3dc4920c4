// The HOIST_ environment variables. docs/settings.md describes them.
#pragma once

#include <optional>
#include <string>

#include "gpu/runtime/tuning.hpp"

namespace hoist::dispatch {

struct LogModes {
  bool calls = false;
  bool summary = false;
  bool json = false;
};

struct Settings {
  std::string device = "auto";  // in lower case
  std::optional<Index> threshold;
  LogModes log;
  std::string log_file;
  std::string summary_file;  // through which `hoist run` collects the summaries
  std::optional<Index> device_memory;
  std::optional<Index> threads;
  double start_timeout = 30;
  bool early_start = false;
  gpu::KernelChoice kernels;

  // This process's place among the MPI ranks on its machine.
  Index local_rank = 0;
  Index local_ranks = 1;

  bool wants_summary() const { return log.summary || log.json || !summary_file.empty(); }
};

// Read at the first call. A bad value gets one warning and leaves the default.
const Settings& settings();

}  // namespace hoist::dispatch
