#include "helper/worker.hpp"

#include <fmt/core.h>

#include <cmath>
#include <thread>
#include <utility>

#include "base/clock.hpp"
#include "base/text.hpp"
#include "dispatch/cache/cache.hpp"
#include "dispatch/routines/signature.hpp"
#include "dispatch/startup/process.hpp"
#include "kernels/sources.hpp"

namespace hoist::helper {

using namespace dispatch;

namespace {

constexpr std::chrono::hours for_ever{1000};  // the supervisor keeps the time

std::vector<std::string> without(std::vector<std::string> texts, const std::vector<std::string>& others) {
  std::erase_if(texts, [&](const std::string& text) { return std::ranges::contains(others, text); });
  return texts;
}

bool is_opencl_driver(const std::string& file) {
  return fallback::object_at(fallback::Handle(file.c_str()).find("clGetExtensionFunctionAddress")).file() == file;
}

// A compiler that cannot write its files, start its tools or allocate fails too, but names no line of the source.
bool blames_the_source(const std::string& log) {
  return std::ranges::any_of(split(lower_case(log), "\n"), [](const std::string& line) {
    const auto has_number_after = [&](std::string_view mark) {
      for (std::size_t at = 0; (at = line.find(mark, at)) != std::string::npos;) {
        at += mark.size();
        if (std::isdigit(static_cast<unsigned char>(line[at])) != 0) return true;
      }
      return false;
    };
    return line.contains("error") && (has_number_after(":") || has_number_after("line "));
  });
}

}  // namespace

Worker::Worker(Request request, std::function<void(const std::string&)> begin_step)
    : request_(std::move(request)), announce_(std::move(begin_step)), thread_([] {}, for_ever) {}

void Worker::begin_step(const std::string& step) { announce_(step_ = step); }

std::pair<Failure, bool> Worker::explain(const std::exception_ptr& error) const {
  try {
    std::rethrow_exception(error);
  } catch (const TransientFailure& failure) {
    return {{failure.what()}, true};
  } catch (const std::system_error& system) {
    return {{system.what()}, true};
  } catch (const std::bad_alloc&) {
    return {{"the host is out of memory"}, true};
  } catch (const gpu::OutOfMemory&) {
    return {{"the device is out of memory"}, true};
  } catch (const gpu::BuildFailure& failure) {
    return {{failure.what(), blames_the_source(failure.log) ? Failure::Kind::proven : Failure::Kind::passing}, false};
  } catch (const trials::WrongResult& wrong) {
    return {{fmt::format("{} failed: {}", step_, wrong.what()), Failure::Kind::proven}, false};
  } catch (const gpu::Declined&) {
    return {{step_ + " failed: the kernels gave up"}, false};
  } catch (const std::exception& other) {
    return {{fmt::format("{} failed: {}", step_, other.what())}, false};
  }
}

void Worker::measure_start(const std::function<void()>& step) {
  const double bytes = used_address_space();
  const Stopwatch watch;
  const double cpu_before = cpu_time(CLOCK_PROCESS_CPUTIME_ID);
  step();
  start_wall_seconds_ += watch.seconds();
  start_.start_seconds += std::min(watch.seconds(), cpu_time(CLOCK_PROCESS_CPUTIME_ID) - cpu_before);
  start_.start_bytes += used_address_space() - bytes;
}

DeviceList Worker::list_devices() {
  begin_step("listing the OpenCL devices");
  const std::vector<std::string> files = fallback::loaded_files();
  const std::vector<std::string> variables = environment();
  DeviceList found;
  measure_start([&] { gpu::translating_errors([&] { found.devices = gpu::list_devices(); }); });
  found.driver_files = without(fallback::loaded_files(), files);
  std::ranges::copy_if(found.driver_files, std::back_inserter(found.entry_files), is_opencl_driver);
  for (const std::string& entry : without(environment(), variables)) {
    found.driver_variables.push_back(entry.substr(0, entry.find('=')));
  }
  if (const auto device = found.one_for(request_)) store_.emplace(*device, request_);
  return found;
}

const Store& Worker::store() const {
  if (!store_) throw TransientFailure("the device has disappeared");
  return *store_;
}

const fallback::Library& Worker::cpu() {
  if (cpu_ != nullptr) return *cpu_;
  const Cpu& theirs = request_.cpu;
  if (!theirs.wide && !theirs.file.empty()) cpu_ = fallback::Library::open(theirs.file.c_str(), theirs.naming);
  if (cpu_ == nullptr || cpu_->wide()) cpu_ = fallback::Library::openblas(false);
  if (cpu_ == nullptr) throw TransientFailure("testing it needs libopenblas.so.0; install the package libopenblas0");
  cpu_->set_threads(theirs.threads);
  return *cpu_;
}

std::string Worker::compile(const gpu::ProgramName& name, const gpu::Tunings& tunings) {
  const std::string file = store().binary_name(name, tunings);
  try {
    std::string code = device_->compile(name.program, name.precision, tunings.at(std::to_underlying(name.precision)));
    cache::write(file, code);
    return code;
  } catch (const gpu::BuildFailure& failure) {
    const std::string log = cache::write(file.substr(0, file.rfind('.')) + ".log", failure.log);
    throw gpu::BuildFailure(fmt::format("{} (the compiler's log is in {})", failure.what(), log), failure.log);
  }
}

std::string Worker::binary(const gpu::ProgramName& name, const gpu::Tunings& tunings) {
  used_.insert(name);
  std::optional<std::string> code = cache::read(store().binary_name(name, tunings));
  if (!code) {
    announce_(fmt::format("compiling {}.cl", name.program));
    code = compile(name, tunings);
  }
  announce_(step_);
  return *code;
}

void Worker::compile_all(Precision precision) {
  begin_step("compiling the kernels");
  std::vector<std::jthread> compilers;
  for (const std::string_view program : kernels::program_names()) {
    const gpu::ProgramName name{std::string(program), precision};
    if (!may_need(store().device(), program, precision, tuning(precision)) ||
        cache::read(store().binary_name(name, kernel_set_->tunings)))
      continue;
    compilers.emplace_back([this, name] {
      try {
        compile(name, kernel_set_->tunings);
      } catch (const std::exception&) {
        // The self-test that needs it meets the same error.
      }
    });
  }
}

void Worker::retune(const gpu::Tunings& tunings) {
  kernel_set_ = std::make_shared<gpu::KernelSet>(
      gpu::KernelSet{tunings, [this, tunings](const auto& name) { return binary(name, tunings); }});
}

void Worker::use(const gpu::Tunings& tunings) {
  used_.clear();
  retune(tunings);
  if (device_) return;
  begin_step("opening the device");
  try {
    measure_start([&] {
      device_ = std::make_unique<gpu::Device>(store().device(), std::make_shared<gpu::Copier>(request_.copy_threads));
    });
  } catch (const gpu::DeviceFailure& failure) {  // as when another process has it to itself
    throw TransientFailure(failure.what());
  }
}

Index Worker::budget(Index most) const {
  constexpr Index least = 512 << 20;
  const Index share = std::min(store().device().memory / 2, most);
  return request_.memory > 0 ? std::min(share, std::max(request_.memory, least)) : share;
}

// On another thread, as in the library, so that the timings include handing a job over.
void Worker::run(const gpu::Job& job, Index most_memory) {
  auto spinners = pools_.find_spinners(cpu());
  thread_.start([&] { device_->run(job, kernel_set_, budget(most_memory)); }, spinners, device_->copier());
  thread_.wait(for_ever);
}

Reason Worker::admit(Call& call) {
  cost_ = call.cost;
  return Reason::none;
}

Outcome Worker::run(Call&, const Cost&, const gpu::Job& job) {
  run(job);
  return Outcome::done;
}

double Worker::run(const trials::Case& call, const bool& on_device, const trials::Trial::Repeater& repeat,
                   trials::Trial::Options options) {
  constexpr Index kept_memory = 256 << 20;
  const TypedRoutine routine = find_routine(call.name()).value();
  const std::string name = call.name() + '_';
  void* forwarded = cpu().find(name);
  const auto function = [&](const fallback::RawArguments& raw) {
    Reader reader({routine, *this, &cpu()}, raw, false);
    if (const auto value = on_device ? routine.routine->signature->offer(reader) : std::nullopt) {
      double in_register = 0;
      store_scalar(real_of(routine.precision), *value, &in_register);
      return in_register;
    }
    // Workspace queries come here too, and the program's library may be only a BLAS.
    return raw.call(forwarded != nullptr ? forwarded : fallback::openblas_function(name.c_str(), false));
  };
  cost_ = {};
  arena_.rewind(kept_memory);
  trials::Trial trial(call, function, arena_, options, repeat);
  return call.routine->run(trial, call);
}

}  // namespace hoist::helper
