#include "dispatch/settings.hpp"

#include <fmt/core.h>
#include <sys/auxv.h>

#include <algorithm>

#include "base/environment.hpp"
#include "base/once.hpp"
#include "base/quantity.hpp"
#include "base/spelling.hpp"
#include "base/text.hpp"
#include "base/warning.hpp"
#include "dispatch/startup/process.hpp"

namespace hoist::dispatch {
namespace {

std::optional<Index> whole_number(std::string_view text, Index least, Index most) {
  const auto count = parse_count(text);
  return count >= least && count <= most ? count : std::nullopt;
}

std::optional<Index> byte_count(std::string_view text) {
  const auto bytes = parse_bytes(text);
  return bytes >= 64 << 10 ? bytes : std::nullopt;
}

std::optional<double> seconds(std::string_view text) {
  const auto time = parse_seconds(text);
  return time > 0 ? std::optional(std::min(*time, 1e6)) : std::nullopt;
}

std::optional<LogModes> log_modes(std::string_view text) {
  LogModes modes;
  if (text == "none" || text == "off" || text == "silent" || text == "0") return modes;
  for (const std::string& word : split(text, ", +")) {
    bool* mode = word == "calls"     ? &modes.calls
                 : word == "summary" ? &modes.summary
                 : word == "json"    ? &modes.json
                                     : nullptr;
    if (mode != nullptr) *mode = true;
    if (mode == nullptr && !word.empty()) return std::nullopt;
  }
  return modes;
}

std::optional<gpu::KernelChoice> kernel_choice(std::string_view text) {
  gpu::KernelChoice choice;
  for (const std::string& word : split(text, ", +")) {
    if (word == "int8") {
      choice.int8 = true;
    } else if (word == "portable" || word == "ampere") {
      choice.newest_ptx = std::min(choice.newest_ptx, word == "ampere" ? gpu::KernelChoice::ampere : 0);
    } else if (word != "auto" && !word.empty()) {
      return std::nullopt;
    }
  }
  return choice;
}

// People also write a list as "0, 1" or "0,1,".
std::string device_choice(const std::string& text) {
  std::string items;
  for (const std::string& piece : split(text, ",")) {
    const std::string item(trimmed(piece));
    if (!item.empty()) items += (items.empty() ? "" : ",") + (item == "gpu" ? "auto" : item);
  }
  return items.empty() ? text : items;
}

// For a switch that has one word.
auto only(std::string_view word) {
  return [=](std::string_view text) { return text == word ? std::optional(true) : std::nullopt; };
}

// "auto" asks for the default everywhere.
template <class Setting, class Parse>
void read(const char* name, Setting& setting, Parse parse, std::string_view accepted) {
  const std::string text = lower_case(variable(name));
  if (text.empty() || text == "auto") return;
  if (const auto value = parse(text)) {
    setting = *value;  // NOLINT(bugprone-optional-value-conversion): only some settings are optional
  } else {
    warn(fmt::format("ignoring {}=\"{}\": it takes {}", name, variable(name).substr(0, 80), accepted));
  }
}

// Open MPI, MPICH and Intel MPI, MVAPICH, then Slurm, whose variables an mpirun inside a job inherits.
void read_local_rank(Settings& settings) {
  for (const auto& [rank_name, count_name] : {std::pair{"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
                                              {"MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
                                              {"MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE"},
                                              {"SLURM_LOCALID", "SLURM_STEP_TASKS_PER_NODE"}}) {
    const auto rank = whole_number(variable(rank_name), 0, 1 << 20);
    if (!rank) continue;
    const auto count = parse_quantity(variable(count_name));  // Slurm writes "4(x2),3", most tasks first
    settings.local_rank = *rank;
    settings.local_ranks = std::max(*rank + 1, count ? static_cast<Index>(count->value) : 1);
    return;
  }
}

Settings read_settings() {
  const CallersState kept;
  Settings settings;
  // A driver would load whatever the environment names, with this program's privileges.
  if (getauxval(AT_SECURE) != 0) settings.device = "none";
  if (!variable("HOIST_DEVICE").empty()) settings.device = device_choice(lower_case(variable("HOIST_DEVICE")));
  if (settings.device == "off") settings.device = "none";
  if (lower_case(variable("HOIST_LOG_FILE")) != "auto") settings.log_file = variable("HOIST_LOG_FILE");
  read(
      "HOIST_THRESHOLD", settings.threshold, [](const auto& text) { return whole_number(text, 0, Index{1} << 59); },
      "a whole number, 0 or more");
  read("HOIST_LOG", settings.log, log_modes, "summary, json or calls, or several with commas");
  settings.summary_file = variable("HOIST_SUMMARY_FILE");
  read("HOIST_DEVICE_MEMORY", settings.device_memory, byte_count, "a size such as 512M or 8GiB, at least 64K");
  read(
      "HOIST_THREADS", settings.threads, [](const auto& text) { return whole_number(text, 1, 256); },
      "a whole number from 1 to 256");
  read("HOIST_START_TIMEOUT", settings.start_timeout, seconds, "a number of seconds above 0");
  read("HOIST_KERNELS", settings.kernels, kernel_choice,
       "auto, portable or ampere, or int8 alone or with one of those");
  read("HOIST_START", settings.early_start, only("early"), "auto or early");
  read_local_rank(settings);
  return settings;
}

}  // namespace

const Settings& settings() {
  static constinit Once<Settings> once;
  return once.get(read_settings);
}

}  // namespace hoist::dispatch
