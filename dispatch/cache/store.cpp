#include "dispatch/cache/store.hpp"

#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/cores.hpp"
#include "base/digest.hpp"
#include "base/files.hpp"
#include "base/processor.hpp"
#include "dispatch/cache/cache.hpp"
#include "dispatch/json.hpp"
#include "dispatch/settings.hpp"
#include "dispatch/startup/process.hpp"
#include "kernels/sources.hpp"

namespace hoist::dispatch {
namespace {

// More threads than this only get in the way of the driver's own.
constexpr Index most_copy_threads = 14;

int copy_threads(int cpu_threads) {
  if (settings().threads) return static_cast<int>(*settings().threads);
  // A library with one thread may have counted the cores of a thread that was bound already.
  const Index allowed = openmp_cores() && cpu_threads == 1 ? openmp_threads().value_or(most_copy_threads) : cpu_threads;
  return static_cast<int>(std::min<Index>({own_cores(), std::max<Index>(allowed, 2), most_copy_threads}));
}

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return text.starts_with(prefix); });
}

// All that can be seen of the drivers without starting them.
std::string describe_machine() {
  std::string text = HOIST_VERSION + processor_name() + read_file("/proc/driver/nvidia/version");
  std::vector<std::string> variables = environment();
  std::ranges::sort(variables);
  for (const std::string& entry : variables) {
    if (starts_with_any(entry, {"OCL", "OPENCL_", "POCL_", "CUDA_VISIBLE", "CUDA_DEVICE", "GPU_", "ROCR_",
                                "HIP_VISIBLE", "RUSTICL_", "ZE_", "LD_PRELOAD=", "LD_LIBRARY_PATH="})) {
      text += entry + '\n';
    }
  }
  const char* chosen_vendors = secure_getenv("OCL_ICD_VENDORS");
  const std::string vendors = chosen_vendors != nullptr ? chosen_vendors : "/etc/OpenCL/vendors";
  for (const std::string& name : sorted_names_in(vendors)) text += read_file(fmt::format("{}/{}", vendors, name));
  for (const char* folder : {"/dev", "/dev/dri"}) {
    for (const std::string& name : sorted_names_in(folder)) {
      if (starts_with_any(name, {"nvidia", "kfd", "dxg", "render"})) text += name;
    }
  }
  // Under a limit a driver may fail to load or to compile, which says nothing of a process without it.
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA, RLIMIT_FSIZE, RLIMIT_NPROC, RLIMIT_NOFILE, RLIMIT_CPU}) {
    rlimit limit{};
    getrlimit(resource, &limit);
    // The last three differ between programs and shells, and matter only if they are low.
    const bool is_ample =
        (resource == RLIMIT_NPROC || resource == RLIMIT_NOFILE || resource == RLIMIT_CPU) && limit.rlim_cur >= 1024;
    text += is_ample ? ";" : fmt::format("{};", limit.rlim_cur);
  }
  struct stat libraries{};
  stat("/etc/ld.so.cache", &libraries);
  return text + std::to_string(libraries.st_size);
}

std::string describe_version() {
  std::string text = HOIST_VERSION;
  for (const std::string_view program : kernels::program_names()) text += digest(kernels::program_source(program));
  for (const Routine& row : catalogue()) text += fmt::format("{} {};", static_cast<int>(row.family), row.names.back());
  return text;
}

std::string list_name(const Request& request) { return "devices-" + request.machine + ".json"; }

template <class Record>
std::optional<Record> load(const std::string& name) {
  const auto text = cache::read(name);
  return text ? decode<Record>(*text) : std::nullopt;
}

template <class Record>
std::optional<Record> load_unless_outdated(const std::string& name, const Request& request) {
  auto record = load<Record>(name);
  return record && !record->failure.is_outdated(request) ? record : std::nullopt;
}

}  // namespace

Cpu describe(const fallback::Library& cpu) {
  return {cpu.file(), cpu.build(), cpu.naming(), cpu.wide(), cpu.threads(), cpu.is_unoptimised()};
}

Request current_request(const fallback::Library* cpu, Index place) {
  const Settings& set = settings();
  const Cpu described = cpu != nullptr ? describe(*cpu) : Cpu();
  return {.machine = digest(describe_machine()),
          .device = set.device,
          .rank = set.local_rank,
          .place = place,
          .kernels = set.kernels,
          .timeout = set.start_timeout,
          .memory = set.device_memory.value_or(0),
          .copy_threads = copy_threads(described.threads),
          .cpu = described,
          .client = getpid()};
}

std::optional<DeviceList> stored_device_list(const Request& request) {
  return load_unless_outdated<DeviceList>(list_name(request), request);
}

void store_device_list(const Request& request, const DeviceList& list) {
  cache::write(list_name(request), encode(list));
}

void forget_device_lists() { cache::remove("devices-"); }

std::string identity_of(const gpu::DeviceInfo& device) {
  return fmt::format("{}\n{}\n{}\n{} {} {} {} {}", device.name, device.platform, device.driver, device.compute_units,
                     device.local_memory, device.largest_group, device.exact_float, device.exact_double);
}

Store::Store(gpu::DeviceInfo device, Request request) : device_(std::move(device)), request_(std::move(request)) {
  std::string text = identity_of(device_) + describe_version();
  for (const Precision p : all_precisions)
    text += build_options(device_, "", p, default_tuning(device_, p, request_.kernels));
  prefix_ = fmt::format("{}-{}-", digest(text), request_.kernels.name());
}

// Products can check that their operands are too large to give subnormal numbers.
bool Store::serves(TypedFamily family) const {
  return device_.supports(family.precision) ||
         (device_.flushes_float && !is_double(family.precision) && family == family.base());
}

std::string Store::stall_name(Stall where) const {
  return prefix_ + (where == Stall::in_helper ? "helper" : "program") + "-stall.json";
}

Failure Store::stall(Stall where) const {
  const auto failure = load<Failure>(stall_name(where));
  return failure && !failure->is_outdated(request_) ? *failure : Failure();
}

void Store::store(Stall where, const Failure& failure) const { cache::write(stall_name(where), encode(failure)); }

void Store::forget(Stall where) const { cache::remove_file(stall_name(where)); }

double Store::start_seconds() const { return load<double>(prefix_ + "start.json").value_or(INFINITY); }

void Store::note_start(double seconds) const {
  if (seconds > 0 && seconds < start_seconds()) cache::write(prefix_ + "start.json", encode(seconds));
}

std::optional<SelfTestResult> Store::self_test(TypedFamily family) const {
  return load_unless_outdated<SelfTestResult>(prefix_ + family.name() + ".json", request_);
}

void Store::store(TypedFamily family, const SelfTestResult& result) const {
  cache::write(prefix_ + family.name() + ".json", encode(result));
}

std::string Store::timings_name(TypedFamily family, const Cpu& cpu) const {
  return fmt::format("{}{}-{}-threads-{}.json", prefix_, family.name(), cpu.threads,
                     digest(fmt::format("{} {} {}", processor_name(), cpu.build, request_.copy_threads)));
}

std::optional<Timings> Store::timings(TypedFamily family, const Cpu& cpu) const {
  return load_unless_outdated<Timings>(timings_name(family, cpu), request_);
}

void Store::store(TypedFamily family, const Cpu& cpu, const Timings& timings) const {
  cache::write(timings_name(family, cpu), encode(timings));
}

bool Store::lacks_timings(TypedFamily family, const std::optional<Timings>& stored) const {
  return family.id != FamilyId::vector && (!stored || (!stored->is_measured && stored->failure.is_due(request_)));
}

std::string Store::tuned_name(Precision precision) const {
  return fmt::format("{}tuned-{}.json", prefix_, letter_of(precision));
}

std::optional<gpu::Tuning> Store::tuned(Precision precision) const { return load<gpu::Tuning>(tuned_name(precision)); }

void Store::store_tuned(Precision precision, const gpu::Tuning& tuning) const {
  if (const std::string why = misfit(device_, precision, tuning); !why.empty()) throw std::invalid_argument(why);
  if (tuning.ptx > request_.kernels.newest_ptx) throw std::invalid_argument("HOIST_KERNELS rules out this PTX");
  cache::write(tuned_name(precision), encode(tuning));
  forget(TypedFamily{precision});
}

void Store::forget_tuned(Precision precision) const {
  cache::remove(tuned_name(precision));
  forget(TypedFamily{precision});
}

void Store::forget() const {
  for (const Stall where : {Stall::in_helper, Stall::in_program}) forget(where);
  for (const Precision precision : all_precisions) forget(TypedFamily{precision});
}

void Store::forget(TypedFamily family) const {
  cache::remove(prefix_ + (family == family.base() ? letter_of(family.precision) + std::string("-") : family.name()));
}

std::string Store::binary_name(const gpu::ProgramName& name, const gpu::Tunings& tunings) const {
  const std::string options =
      build_options(device_, name.program, name.precision, tunings.at(std::to_underlying(name.precision)));
  return fmt::format("{}-{}-{}.bin", name.program, letter_of(name.precision),
                     digest(identity_of(device_) + options + kernels::program_source(name.program)));
}

std::optional<std::vector<std::string>> Store::binaries(const SelfTestResult& self_test) const {
  std::vector<std::string> all;
  for (const gpu::ProgramName& name : self_test.programs) {
    auto binary = cache::read(binary_name(name, self_test.tunings));
    if (!binary) return std::nullopt;
    all.push_back(std::move(*binary));
  }
  return all;
}

}  // namespace hoist::dispatch
