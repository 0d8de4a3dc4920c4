#include "cli/json.hpp"

#include <nlohmann/json.hpp>

#include "cli/bench/contender.hpp"
#include "cli/check.hpp"
#include "cli/summary.hpp"
#include "cli/system/progress.hpp"

namespace hoist::cli {
namespace {

using Json = nlohmann::ordered_json;

std::string dump(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

void add_unless_empty(Json& object, const char* key, const std::string& text) {
  if (!text.empty()) object[key] = text;
}

}  // namespace

std::string to_json(const Summary& summary) {
  Json routines = Json::array();
  for (const auto& [routine, totals] : summary.routines) {
    routines.push_back({{"routine", routine},
                        {"device_calls", totals.device_calls},
                        {"device_seconds", totals.device_seconds},
                        {"cpu_calls", totals.cpu_calls},
                        {"cpu_seconds", totals.cpu_seconds},
                        {"saved_seconds", totals.saved_seconds},
                        {"large_on_cpu", totals.large_on_cpu}});
  }
  return dump({{"devices", summary.devices}, {"routines", routines}}) + '\n';
}

std::string to_json(const std::vector<Findings>& list, const std::string& device) {
  Json document{{"version", HOIST_VERSION}, {"device", device}, {"passed", true}, {"routines", Json::array()}};
  for (const Findings& findings : list) {
    Json entry{{"routine", findings.variants[0].name()}, {"cases", findings.cases},
               {"device_cases", findings.device_cases},  {"largest", findings.largest},
               {"residual", findings.residual},          {"openblas_residual", findings.openblas_residual}};
    add_unless_empty(entry, "other_route", findings.other_route);
    add_unless_empty(entry, "fault", findings.fault);
    if (!findings.fault.empty()) document["passed"] = false;
    document["routines"].push_back(entry);
  }
  return dump(document) + '\n';
}

std::string to_json(const Row& row) {
  const Outcome& outcome = row.outcome;
  Json object;
  object["routine"] = row.call.name();
  object["flags"] = row.call.flags.data();
  object["sizes"] = row.call.sizes();
  object["library"] = row.library;
  object["status"] = outcome.state == Outcome::missing  ? "missing"
                     : outcome.state == Outcome::failed ? "failed"
                     : outcome.is_wrong()               ? "wrong"
                                                        : "ok";
  if (outcome.state == Outcome::measured) {
    object["seconds"] = outcome.seconds;
    object["gflops"] = outcome.gigaflops();
    if (row.ratio > 0) object["ratio"] = row.ratio;
    object["residual"] = outcome.residual;
    object["calls"] = outcome.calls;
    if (row.tile > 0) object["tile"] = row.tile;
  }
  add_unless_empty(object, "message", outcome.message.str());
  add_unless_empty(object, "route", outcome.route.str());
  add_unless_empty(object, "reason", outcome.reason.str());
  add_unless_empty(object, "device", outcome.device.str());
  add_unless_empty(object, "kernels", outcome.kernels.str());
  return dump(object);
}

void JsonList::print(const std::string& element) {
  print_now((is_open_ ? "," : "[") + element + "\n");
  is_open_ = true;
}

void JsonList::finish() const { print_now(is_open_ ? "]\n" : "[]\n"); }

}  // namespace hoist::cli
