#include "cli/helper/workshop.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <cmath>

#include "cli/status.hpp"
#include "cli/system/clock.hpp"
#include "cli/trials/selection.hpp"
#include "dispatch/cache.hpp"
#include "dispatch/guest.hpp"
#include "fallback/loaded_files.hpp"
#include "fortran_abi/routines.hpp"

namespace hoist::helper {

using namespace dispatch;

namespace {

constexpr std::chrono::hours for_ever{1000};  // the examiner keeps the time

std::vector<std::string> without(std::vector<std::string> texts, const std::vector<std::string>& others) {
  std::erase_if(texts, [&](const std::string& text) { return std::ranges::count(others, text) > 0; });
  return texts;
}

bool is_opencl_driver(const std::string& file) {
  void* library = dlopen(file.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  return library != nullptr && file_of(dlsym(library, "clGetExtensionFunctionAddress")) == file;
}

}  // namespace

Workshop::Workshop(Request request, std::function<void(const std::string&)> begin_step)
    : request_(std::move(request)),
      announce_(std::move(begin_step)),
      thread_([] {}, for_ever),
      diversion_{[this](const Cost& cost) { cost_ = cost; }, [this](const gpu::Job& job) { run(job); }} {
  divert(&diversion_);
}

void Workshop::begin_step(const std::string& step) { announce_(step_ = step); }

Failure Workshop::explain(const std::exception_ptr& error) const {
  try {
    std::rethrow_exception(error);
  } catch (const Hindrance& hindrance) {
    return {hindrance.what(), 0, true};
  } catch (const std::system_error& system) {
    return {system.what(), 0, true};
  } catch (const std::bad_alloc&) {
    return {"the host is out of memory", 0, true};
  } catch (const gpu::OutOfMemory&) {
    return {"the device is out of memory", 0, true};
  } catch (const gpu::BuildFailure& failure) {
    return {failure.what()};
  } catch (const gpu::Declined&) {
    return {step_ + " failed: the kernels gave up"};
  } catch (const std::exception& other) {
    return {fmt::format("{} failed: {}", step_, other.what())};
  }
}

Survey Workshop::survey() {
  begin_step("listing the OpenCL devices");
  const std::vector<std::string> files = loaded_files();
  const std::vector<std::string> variables = environment();
  Survey found;
  const cli::Stopwatch watch;
  gpu::translating_errors([&] { found.devices = gpu::list_devices(); });
  start_seconds_ = watch.seconds();
  found.driver_files = without(loaded_files(), files);
  std::ranges::copy_if(found.driver_files, std::back_inserter(found.entry_files), is_opencl_driver);
  for (const std::string& entry : without(environment(), variables)) {
    found.driver_variables.push_back(entry.substr(0, entry.find('=')));
  }
  if (const auto device = gpu::choose_device(found.devices, request_.device, request_.rank))
    store_.emplace(*device, request_);
  return found;
}

const Store& Workshop::store() const {
  if (!store_) throw Hindrance("the device has disappeared");
  return *store_;
}

// The trials pass 32-bit integers under the plain names.
const fallback::Library& Workshop::cpu() {
  if (!cpu_) {
    const bool suits =
        request_.cpu.naming == fallback::Naming::plain && !request_.cpu.wide && !request_.cpu.file.empty();
    cpu_ = fallback::Library::from_file(suits ? request_.cpu.file : "libopenblas.so.0", fallback::Naming::plain, false);
    cpu_->set_threads(request_.cpu.threads);
  }
  if (!cpu_->loaded()) throw Hindrance("testing it needs libopenblas.so.0; install the package libopenblas0");
  return *cpu_;
}

std::string Workshop::binary(const gpu::ProgramName& name, const gpu::Tunings& tunings) {
  used_.insert(name);
  const std::string file = store().binary_name(name, tunings);
  const cache::Lock lock(file, request_.timeout / 2);
  std::optional<std::string> code = cache::read(file);
  try {
    if (!code) {
      announce_(fmt::format("compiling {}.cl", name.program));
      code = device_->compile(name.program, name.precision, tunings.at(static_cast<std::size_t>(name.precision)));
      cache::write(file, *code);
    }
  } catch (const gpu::BuildFailure& failure) {
    const std::string log = cache::write(file.substr(0, file.rfind('.')) + ".log", failure.log);
    throw gpu::BuildFailure(fmt::format("{} (the compiler's log is in {})", failure.what(), log), failure.log);
  }
  announce_(step_);
  return *code;
}

void Workshop::use(const gpu::Tunings& tunings) {
  used_.clear();
  kit_ = std::make_shared<gpu::Kit>(
      gpu::Kit{tunings, [this, tunings](const auto& name) { return binary(name, tunings); }});
  if (device_) return;
  begin_step("opening the device");
  const cli::Stopwatch watch;
  try {
    device_ = std::make_unique<gpu::Device>(store().device(), request_.cpu.copy_threads);
  } catch (const gpu::DeviceFailure& failure) {  // as when another process has it to itself
    throw Hindrance(failure.what());
  }
  start_seconds_ += watch.seconds();
}

Index Workshop::budget() const {
  constexpr Index least = 512 << 20;
  const Index share = std::min(store().device().memory / 2, Index{4} << 30);
  return request_.memory > 0 ? std::min(share, std::max(request_.memory, least)) : share;
}

// On another thread, as in the library, so that the timings include handing a job over.
void Workshop::run(const gpu::Job& job) {
  thread_.start([&] { device_->run(job, kit_, budget()); });
  thread_.wait(for_ever);
}

std::vector<cli::Case> Workshop::cases_of(const std::string& routine) {
  if (!cpu().has(routine + '_')) return {};
  if (abi::find_entry(routine, false, fallback::Naming::plain).first.function == nullptr) return {};
  try {
    return cli::select_routines(routine + ":all", "");
  } catch (const cli::UsageError&) {
    return {};
  }
}

double Workshop::run(const cli::Case& call, bool on_device, const cli::Trial::Repeater& repeat,
                     cli::Trial::Options options) {
  constexpr Index kept_memory = 256 << 20;
  void* function = cpu().symbol((call.name() + '_').c_str());
  if (on_device) {
    const auto [entry, routine] = abi::find_entry(call.name(), false, fallback::Naming::plain);
    entry.binding->set(routine, cpu(), function, -INFINITY, false);
    function = entry.function;
    cost_ = {};
  }
  arena_.rewind(kept_memory);
  cli::Trial trial(call, function, arena_, options, repeat);
  return call.routine->run(trial, call);
}

double Workshop::bus_bytes() {
  if (bus_bytes_ == 0) bus_bytes_ = measure_bus_bytes(*this);
  return bus_bytes_;
}

}  // namespace hoist::helper
