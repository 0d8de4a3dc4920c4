#include "cli/check.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/clock.hpp"
#include "cli/json.hpp"
#include "cli/system/progress.hpp"
#include "trials/selection.hpp"

namespace hoist::cli {
namespace {

// Block sizes are powers of two, so each shape stands one below, at or one above some. Every routine gets the first,
// and the rest as far as the time goes.
std::vector<std::vector<Index>> shapes() {
  std::vector<std::vector<Index>> list{{133, 129, 67}, {1}, {2, 3, 5}};
  for (Index block = 16; block <= 2048; block *= 2) {
    list.insert(list.end(), {{block + 1}, {block - 1, block, block + 1}, {block, block - 1, block}});
  }
  return list;
}

std::vector<Findings> list_routines(const CheckOptions& options) {
  std::vector<Findings> list;
  for (const std::string& text : options.routines) {
    for (const Case& call : select_routines(!text.contains(':') ? text + ":all" : text, options.precisions)) {
      auto same = std::ranges::find(list, call.name(), [](const Findings& each) { return each.variants[0].name(); });
      (same == list.end() ? list.emplace_back() : *same).variants.push_back(call);
    }
  }
  return list;
}

Case choose_case(const Findings& findings, const std::vector<Index>& shape) {
  constexpr std::size_t stride = 7;  // Coprime to every number of variants, and changes several flags at once.
  Case call = with_shape(findings.variants[findings.cases * stride % findings.variants.size()], shape);
  call.alpha = {0.7, is_complex(call.precision) ? -0.9 : 0};
  call.beta = findings.cases % 4 == 3 ? 0 : Scalar(1.3, is_complex(call.precision) ? -1.1 : 0);
  call.padding = findings.cases % 2 == 0 ? 3 : 0;
  return call;
}

std::string describe_fault(const Outcome& outcome) {
  if (outcome.state == Outcome::failed) return outcome.message.str();
  if (outcome.is_wrong()) return fmt::format("the residual is {:.2g}", outcome.residual);
  const std::string reason = outcome.reason.str();
  return reason == "failed" || reason == "no-device" ? "the device failed, and the CPU took over" : "";
}

void record(Findings& findings, const Case& call, const Outcome& ours, const Outcome& theirs) {
  findings.is_missing = ours.state == Outcome::missing;
  if (findings.is_missing) return;
  ++findings.cases;
  if (ours.route.str() == "device") {
    ++findings.device_cases;
  } else if (ours.state == Outcome::measured) {
    findings.other_route = ours.describe_route();
  }
  findings.largest = std::max(findings.largest, std::ranges::max(call.sizes()));
  findings.residual = std::max(findings.residual, ours.residual);
  findings.openblas_residual = std::max(findings.openblas_residual, theirs.residual);
  if (const std::string fault = describe_fault(ours); !fault.empty()) {
    findings.fault = fmt::format("{} at size {}: {}", call.label(), call.shape(), fault);
  }
}

std::string cell(const Findings& findings) {
  if (findings.is_missing) return "absent";
  if (!findings.fault.empty()) return "FAILED";
  return fmt::format("{:.2f}/{:.2f} {}{}", findings.residual, findings.openblas_residual, findings.largest,
                     findings.other_route.empty() ? "" : "*");
}

std::string table(const std::vector<Findings>& list, const std::string& device) {
  constexpr auto layout = "{:<13}{:>19}{:>19}{:>19}{:>19}\n";
  std::string text = fmt::format(
      "hoist {}\nDevice: {}\nEach cell: the worst residual of Hoist/of OpenBLAS in units of n eps, and the largest "
      "size.\n\n",
      HOIST_VERSION, device);
  text += fmt::format(layout, "routine", "s", "d", "c", "z");
  std::vector<const Routine*> routines;
  std::map<const Routine*, std::map<char, std::string>> cells;
  std::map<std::string, std::string> elsewhere;
  std::string faults;
  int cases = 0;
  int device_cases = 0;
  for (const Findings& findings : list) {
    const Case& call = findings.variants[0];
    if (!cells.contains(call.routine)) routines.push_back(call.routine);
    cells[call.routine][letter_of(call.precision)] = cell(findings);
    if (!findings.fault.empty()) {
      faults += "FAILED " + findings.fault + "\n";
    } else if (!findings.other_route.empty()) {
      elsewhere[findings.other_route] += ' ' + call.name();
    }
    cases += findings.cases;
    device_cases += findings.device_cases;
  }
  for (const Routine* routine : routines) {
    auto& row = cells[routine];
    text += fmt::format(layout, describe_names(*routine), row['s'], row['d'], row['c'], row['z']);
  }
  text += '\n';
  for (const auto& [route, names] : elsewhere) text += fmt::format("* {}:{}\n", route, names);
  return text + faults +
         fmt::format("{} cases, {} on the device: {}\n", cases, device_cases,
                     !faults.empty()    ? "FAILED"
                     : device_cases > 0 ? "all right"
                                        : "NOTHING WAS CHECKED");
}

}  // namespace

Status check(const CheckOptions& options) {
  constexpr double longest_case = 300;
  std::vector<Findings> list = list_routines(options);
  const Method method{.repeat = 1, .warm_up = false, .trial = {.guard = true}, .timeout = longest_case};
  Library library = Library::hoist();
  library.environment["HOIST_THRESHOLD"] = "0";
  Runner hoist(library, method);
  Runner openblas(Library::openblas(), method);

  double spent = 0;
  // A routine's time grows eightfold with each block size, so one that is past its share stops.
  const double share = options.seconds / static_cast<double>(list.size());
  std::string device;
  for (const std::vector<Index>& shape : shapes()) {
    for (Findings& findings : list) {
      const bool is_first = findings.cases == 0;  // That one may compile kernels, so its time does not count.
      const bool has_time = findings.seconds < share && spent < options.seconds;
      if (findings.is_missing || !findings.fault.empty() || !(is_first || has_time)) continue;
      const Case call = choose_case(findings, shape);
      const double reached = static_cast<double>(&findings - list.data()) / static_cast<double>(list.size());
      show_progress((is_first ? reached : 1 + spent / options.seconds) / 2, call.label() + ' ' + call.shape());
      const Stopwatch watch;
      const Outcome ours = hoist.run(call);
      if (!ours.device.str().empty()) device = ours.describe_device();
      if (device.empty() && ours.reason.str() == "no-device") throw NoDevice();
      record(findings, call, ours, openblas.run(call));
      if (is_first) continue;
      findings.seconds += watch.seconds();
      spent += watch.seconds();
    }
  }
  print_now(options.json ? to_json(list, device) : table(list, device.empty() ? "none" : device));
  if (!std::ranges::all_of(list, &std::string::empty, &Findings::fault)) return failure;
  return std::ranges::any_of(list, &Findings::device_cases) ? success : no_device;
}

}  // namespace hoist::cli
