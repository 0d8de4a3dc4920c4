// The HOIST_ environment variables. docs/settings.md describes them.
#pragma once

#include <optional>
#include <string>

#include "base/precision.hpp"

namespace hoist::dispatch {

enum class LogMode : std::uint8_t { silent, summary, json, calls };

struct Settings {
  std::string device = "auto";  // in lower case
  std::optional<Index> threshold;
  LogMode log = LogMode::silent;
  std::string log_file;
  std::optional<Index> device_memory;
  std::optional<Index> threads;
  double start_timeout = 30;
  bool portable_kernels = false;

  // This process's place among the MPI ranks on its machine.
  Index local_rank = 0;
  Index local_ranks = 1;
};

// Read at the first call. A bad value gets one warning and leaves the default.
const Settings& settings();

}  // namespace hoist::dispatch
