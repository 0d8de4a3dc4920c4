#include "dispatch/records.hpp"

#include "dispatch/json.hpp"

namespace hoist::gpu {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeviceInfo, name, platform, driver, is_gpu, is_cpu, shares_host_memory, exact_float,
                                   exact_double, rounds_float_division, nvidia_generation, compute_units, clock_mhz,
                                   memory, largest_allocation, local_memory, largest_group, ordinal)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Tuning, tensor, inline_ptx, group_size, gemm_item, gemm_depth, vector_columns,
                                   flops_per_byte)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProgramName, program, precision)

}  // namespace hoist::gpu

namespace hoist::dispatch {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Unit, precision, family)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Cost, work, flops, bytes, serial_columns, cpu_efficiency)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Cpu, file, build, naming, wide, threads, copy_threads)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Request, machine, device, rank, portable, timeout, memory, cpu, unit, timed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Failure, cause, timeout, passing)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Survey, failure, devices, driver_files, entry_files, driver_variables, time)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Speeds, gemm_flops, bus_bytes, vector_bytes, start_seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Verdict, failure, passed_over, tunings, programs, speeds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Sample, cost, cpu_seconds, device_seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Ladder, routine, samples)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Timings, cpu_flops, speeds, ladders, disturbed_at)

template <class Record>
std::string encode(const Record& record) {
  const JsonMemory memory;
  return nlohmann::json(record).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

template <class Record>
std::optional<Record> decode(std::string_view text) {
  const JsonMemory memory;
  try {
    return nlohmann::json::parse(text).get<Record>();
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

#define HOIST_RECORD(Record)                  \
  template std::string encode(const Record&); \
  template std::optional<Record> decode(std::string_view)

HOIST_RECORD(Request);
HOIST_RECORD(Failure);
HOIST_RECORD(Survey);
HOIST_RECORD(Verdict);
HOIST_RECORD(Timings);
HOIST_RECORD(gpu::Tuning);

}  // namespace hoist::dispatch
