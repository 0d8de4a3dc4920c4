#include "dispatch/store.hpp"

#include <cpuid.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <ctime>

#include "dispatch/cache.hpp"
#include "dispatch/files.hpp"
#include "dispatch/guest.hpp"
#include "dispatch/settings.hpp"
#include "kernels/sources.hpp"

namespace hoist::dispatch {
namespace {

constexpr Index survey_lifetime = 3600;
constexpr Index disturbed_lifetime = 600;
// More threads than this only get in the way of the driver's own.
constexpr Index most_copy_threads = 14;

int copy_threads(int cpu_threads) {
  if (settings().threads) return static_cast<int>(*settings().threads);
  return static_cast<int>(std::min<Index>({own_cores(), std::max(cpu_threads, 2), most_copy_threads}));
}

std::string processor_name() {
  std::array<unsigned, 13> words{};
  for (unsigned leaf = 0; leaf < 3; ++leaf) {
    __get_cpuid(0x80000002 + leaf, &words.at(4 * leaf), &words.at(4 * leaf + 1), &words.at(4 * leaf + 2),
                &words.at(4 * leaf + 3));
  }
  return reinterpret_cast<const char*>(words.data());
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
  struct stat libraries {};
  stat("/etc/ld.so.cache", &libraries);
  return text + std::to_string(libraries.st_size);
}

std::string describe_version() {
  std::string text = HOIST_VERSION;
  for (const std::string_view program : kernels::program_names())
    text += cache::digest(kernels::program_source(program));
  for (const Family& family : families) text += fmt::format("{};{};", family.routines, family.borrowed);
  return text;
}

std::string survey_name(const Request& request) { return "survey-" + request.machine + ".json"; }

template <class Record>
std::optional<Record> load(const std::string& name) {
  const auto text = cache::read(name);
  return text ? decode<Record>(*text) : std::nullopt;
}

}  // namespace

Request current_request(const fallback::Library& cpu) {
  const Settings& set = settings();
  return {.machine = cache::digest(describe_machine()),
          .device = set.device,
          .rank = set.local_rank,
          .portable = set.portable_kernels,
          .timeout = set.start_timeout,
          .memory = set.device_memory.value_or(0),
          .cpu = {cpu.file(), cpu.build(), cpu.naming(), cpu.wide(), cpu.threads(), copy_threads(cpu.threads())},
          .timed = !set.threshold};
}

std::optional<Survey> stored_survey(const Request& request) {
  auto survey = load<Survey>(survey_name(request));
  if (!survey || survey->failure.is_outdated(request.timeout)) return std::nullopt;
  const bool settled = survey->failure.timeout > 0 || !gpu::best_devices(survey->devices, request.device).empty();
  return settled || std::abs(std::time(nullptr) - survey->time) < survey_lifetime ? survey : std::nullopt;
}

void store_survey(const Request& request, const Survey& survey) { cache::write(survey_name(request), encode(survey)); }

void forget_survey() { cache::remove("survey-"); }

std::string identity_of(const gpu::DeviceInfo& device) {
  return fmt::format("{}\n{}\n{}\n{} {} {} {} {}", device.name, device.platform, device.driver, device.compute_units,
                     device.local_memory, device.largest_group, device.exact_float, device.exact_double);
}

Store::Store(gpu::DeviceInfo device, Request request) : device_(std::move(device)), request_(std::move(request)) {
  std::string text = identity_of(device_) + describe_version();
  for (const Precision p : all_precisions)
    text += build_options(device_, p, default_tuning(device_, p, request_.portable));
  prefix_ = cache::digest(text) + (request_.portable ? "-portable-" : "-auto-");
}

Failure Store::given_up() const {
  const auto failure = load<Failure>(prefix_ + "given-up.json");
  return failure && !failure->is_outdated(request_.timeout) ? *failure : Failure();
}

void Store::give_up(const Failure& failure) const { cache::write(prefix_ + "given-up.json", encode(failure)); }

std::optional<Verdict> Store::verdict(Unit unit) const {
  auto found = load<Verdict>(prefix_ + unit.name() + ".json");
  return found && !found->failure.is_outdated(request_.timeout) ? found : std::nullopt;
}

void Store::store(Unit unit, const Verdict& verdict) const {
  cache::write(prefix_ + unit.name() + ".json", encode(verdict));
}

std::string Store::timings_name(Unit unit) const {
  const Cpu& cpu = request_.cpu;
  return fmt::format("{}{}-{}-threads-{}.json", prefix_, unit.name(), cpu.threads,
                     cache::digest(fmt::format("{} {} {}", processor_name(), cpu.build, cpu.copy_threads)));
}

std::optional<Timings> Store::timings(Unit unit) const {
  auto found = load<Timings>(timings_name(unit));
  const bool lapsed =
      found && found->disturbed_at != 0 && std::abs(std::time(nullptr) - found->disturbed_at) > disturbed_lifetime;
  return lapsed ? std::nullopt : found;
}

// A machine that is busy the second time too may never be quiet.
void Store::store(Unit unit, Timings timings) const {
  if (cache::read(timings_name(unit))) timings.disturbed_at = 0;
  cache::write(timings_name(unit), encode(timings));
}

std::string Store::tuned_name(Precision precision) const {
  return fmt::format("{}tuned-{}.json", prefix_, letter_of(precision));
}

std::optional<gpu::Tuning> Store::tuned(Precision precision) const { return load<gpu::Tuning>(tuned_name(precision)); }

void Store::store_tuned(Precision precision, const gpu::Tuning& tuning) const {
  if (const std::string why = misfit(device_, precision, tuning); !why.empty()) throw std::invalid_argument(why);
  if (request_.portable && tuning.inline_ptx) throw std::invalid_argument("portable kernels use no PTX");
  cache::write(tuned_name(precision), encode(tuning));
  forget(precision);
}

void Store::forget_tuned(Precision precision) const {
  cache::remove(tuned_name(precision));
  forget(precision);
}

void Store::forget() const {
  cache::remove(prefix_ + "given-up");
  for (const Precision precision : all_precisions) forget(precision);
}

void Store::forget(Precision precision) const { cache::remove(prefix_ + letter_of(precision) + '-'); }

std::string Store::binary_name(const gpu::ProgramName& name, const gpu::Tunings& tunings) const {
  const std::string options =
      build_options(device_, name.precision, tunings.at(static_cast<std::size_t>(name.precision)));
  return fmt::format("{}-{}-{}.bin", name.program, letter_of(name.precision),
                     cache::digest(identity_of(device_) + options + kernels::program_source(name.program)));
}

std::optional<std::vector<std::string>> Store::binaries(const Verdict& verdict) const {
  std::vector<std::string> all;
  for (const gpu::ProgramName& name : verdict.programs) {
    auto binary = cache::read(binary_name(name, verdict.tunings));
    if (!binary) return std::nullopt;
    all.push_back(std::move(*binary));
  }
  return all;
}

}  // namespace hoist::dispatch
