#include "cli/json.hpp"

#include <nlohmann/json.hpp>

#include "cli/bench/contender.hpp"
#include "cli/check.hpp"
#include "cli/device/doctor.hpp"
#include "cli/device/tune.hpp"
#include "cli/system/paths.hpp"
#include "cli/system/progress.hpp"
#include "dispatch/cache/cache.hpp"

namespace hoist::cli {
namespace {

using Json = nlohmann::ordered_json;

std::string dump(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

void add_unless_empty(Json& object, const char* key, const std::string& text) {
  if (!text.empty()) object[key] = text;
}

Json as_json(const gpu::Tuning& tuning) {
  return {{"tensor", tuning.gemm != gpu::GemmForm::portable},
          {"int8", tuning.emulates},
          {"group_size", tuning.group_size},
          {"gemm_item", tuning.gemm_item},
          {"gemm_depth", tuning.gemm_depth},
          {"vector_columns", tuning.vector_columns}};
}

Json as_json(const std::vector<Fault>& faults) {
  Json list = Json::array();
  for (const Fault& fault : faults) list.push_back({{"problem", fault.problem}, {"fix", fault.fix}});
  return list;
}

Json or_null(const std::optional<Index>& value) { return value ? Json(*value) : Json(); }

void add_thresholds(Json& object, const std::vector<Threshold>& thresholds) {
  for (const auto& [routine, size] : thresholds) object["thresholds"][routine] = or_null(size);
}

}  // namespace

std::string to_json(const Diagnosis& diagnosis) {
  const dispatch::Cpu& cpu = diagnosis.machine.request.cpu;
  Json document{{"version", HOIST_VERSION},
                {"library", library_path()},
                {"openblas", {{"file", cpu.file}, {"build", cpu.build}, {"threads", cpu.threads}}},
                {"cache", dispatch::cache::folder()},
                {"devices", Json::array()},
                {"chosen", or_null(diagnosis.chosen)},
                {"why", diagnosis.why},
                {"kernels", Json::object()},
                {"thresholds", Json::object()},
                {"notes", as_json(diagnosis.limits)},
                {"faults", as_json(diagnosis.faults)}};
  for (const gpu::DeviceInfo& device : diagnosis.machine.list.devices) {
    document["devices"].push_back({{"name", device.name},
                                   {"platform", device.platform},
                                   {"driver", device.driver},
                                   {"gpu", device.is_gpu},
                                   {"memory", device.memory},
                                   {"compute_units", device.compute_units},
                                   {"single", device.exact_float},
                                   {"double", device.exact_double}});
  }
  for (const auto& [family, self_test, thresholds, is_measured, bus_bytes] : diagnosis.families) {
    if (bus_bytes > 1e9 * document.value("bus_gigabytes", 0.0)) document["bus_gigabytes"] = bus_bytes / 1e9;
    if (!self_test.failure) document["kernels"][family.name()] = as_json(self_test.tuning(family.precision));
    add_thresholds(document, thresholds);
  }
  return dump(document) + '\n';
}

std::string to_json(const Attempt& attempt) {
  const dispatch::SelfTestResult& self_test = attempt.self_test;
  Json object{{"precision", std::string(1, letter_of(attempt.precision))},
              {"kernels", as_json(attempt.tuning)},
              {"result", self_test.failure ? "skipped" : attempt.result}};
  add_unless_empty(object, "cause", self_test.failure.cause);
  if (!self_test.failure) {
    object["gemm_gflops"] = self_test.speeds.gemm_flops / 1e9;
    object["vector_gigabytes"] = self_test.speeds.vector_bytes / 1e9;
    add_thresholds(object, attempt.thresholds);
  }
  return dump(object);
}

std::string to_json(const std::vector<Findings>& list, const std::string& device) {
  Json document{{"version", HOIST_VERSION},
                {"device", device},
                {"passed", std::ranges::any_of(list, &Findings::device_cases)},
                {"routines", Json::array()}};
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
    if (outcome.bytes > 0) object["bytes"] = outcome.bytes;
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
