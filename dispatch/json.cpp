// nlohmann's destructor allocates if the value has any members, and a failure there would end the application. So there
// are no temporary objects or arrays here: each document is built in place, and emptied from its leaves up.

#include "dispatch/json.hpp"

#define JSON_NO_IO
#include <nlohmann/json.hpp>

#include "dispatch/cache/records.hpp"
#include "dispatch/log/summary.hpp"

namespace hoist {
namespace {

using Json = nlohmann::json;

void clear(Json& value) noexcept {
  if (auto* members = value.get_ptr<Json::object_t*>()) {
    for (auto& [name, member] : *members) clear(member);
    members->clear();
  } else if (auto* elements = value.get_ptr<Json::array_t*>()) {
    for (Json& element : *elements) clear(element);
    elements->clear();
  }
}

struct Document {  // NOLINT(bugprone-exception-escape): a null value allocates nothing
  ~Document() { clear(root); }
  Json root = nullptr;
};

template <class Value>
void put(Json& place, const Value& value) {
  if constexpr (!std::is_class_v<Value> || std::is_same_v<Value, std::string>) {
    place = value;
  } else if constexpr (requires { typename Value::mapped_type; }) {
    place = Json(Json::value_t::object);
    for (const auto& [name, member] : value) put(place[name], member);
  } else if constexpr (std::ranges::range<Value>) {
    place = Json(Json::value_t::array);
    for (const auto& element : value) put(place.emplace_back(), element);
  } else {
    place = Json(Json::value_t::object);
    to_json(place, value);
  }
}

}  // namespace

#define HOIST_PUT(field) put(nlohmann_json_j[#field], nlohmann_json_t.field);
#define HOIST_FIELDS(Type, ...)                                               \
  inline void to_json(Json& nlohmann_json_j, const Type& nlohmann_json_t) {   \
    NLOHMANN_JSON_PASTE(HOIST_PUT, __VA_ARGS__)                               \
  }                                                                           \
  inline void from_json(const Json& nlohmann_json_j, Type& nlohmann_json_t) { \
    NLOHMANN_JSON_PASTE(NLOHMANN_JSON_FROM, __VA_ARGS__)                      \
  }

// NOLINTBEGIN(bugprone-macro-parentheses)
namespace gpu {

HOIST_FIELDS(DeviceInfo, name, platform, driver, is_gpu, is_cpu, shares_host_memory, exact_float, exact_double,
             flushes_float, unit_lanes, rounds_float_division, nvidia_generation, nvidia_revision, compute_units,
             clock_mhz, memory, largest_allocation, local_memory, largest_group, ordinal)
HOIST_FIELDS(EmulationCosts, term, operand_entry, result_entry, product)
HOIST_FIELDS(KernelChoice, newest_ptx, int8)
HOIST_FIELDS(Tuning, gemm, ptx, groups_can_wait, local_bytes, group_size, gemm_item, gemm_depth, vector_columns,
             flops_per_byte, emulates, emulation_costs, two_stage_size)
HOIST_FIELDS(ProgramName, program, precision)

}  // namespace gpu

namespace dispatch {

HOIST_FIELDS(TypedFamily, precision, id)
HOIST_FIELDS(Cost, order, flops, bytes, serial_columns, cpu_efficiency)
HOIST_FIELDS(Cpu, file, build, naming, wide, threads, is_unoptimised)
HOIST_FIELDS(Request, task, machine, device, rank, place, kernels, timeout, memory, copy_threads, cpu, family, families,
             idle, goes_on, tuning, client, ends_with_client)
HOIST_FIELDS(Failure, cause, kind, attempts, time, machine, time_limit)
HOIST_FIELDS(DeviceList, failure, devices, driver_files, entry_files, driver_variables)
HOIST_FIELDS(Speeds, gemm_flops, link_bytes, core_flops, vector_bytes, start_seconds, start_bytes)
HOIST_FIELDS(SelfTestResult, failure, passed_over, tunings, programs, speeds)
HOIST_FIELDS(Sample, cost, cpu_seconds, device_seconds)
HOIST_FIELDS(RoutineTimings, routine, samples)
HOIST_FIELDS(Timings, speeds, bus_bytes, cpu_flops, cpu_threads, routines, is_measured, failure)
HOIST_FIELDS(RoutineTotals, routine, device_calls, device_seconds, cpu_calls, cpu_seconds, sizes, cpu_seconds_by_reason,
             large_on_cpu)
HOIST_FIELDS(Summary, devices, routines, wall_seconds, process_seconds, start_seconds, starting_seconds)

template <class Record>
std::string encode(const Record& record) {
  Document document;
  put(document.root, record);
  return document.root.dump(-1, ' ', false, Json::error_handler_t::replace);
}

template <class Record>
std::optional<Record> decode(std::string_view text) {
  Document document;
  try {
    nlohmann::detail::json_sax_dom_parser<Json> builder(document.root);
    Json::sax_parse(text, &builder);
    return document.root.get<Record>();
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

#define HOIST_RECORD(Record)                  \
  template std::string encode(const Record&); \
  template std::optional<Record> decode(std::string_view)

HOIST_RECORD(double);
HOIST_RECORD(Request);
HOIST_RECORD(Failure);
HOIST_RECORD(DeviceList);
HOIST_RECORD(SelfTestResult);
HOIST_RECORD(Timings);
HOIST_RECORD(gpu::Tuning);
HOIST_RECORD(Summary);
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace dispatch
}  // namespace hoist
