#include "cli/device/doctor.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "base/text.hpp"
#include "cli/json.hpp"
#include "cli/system/paths.hpp"
#include "cli/system/progress.hpp"
#include "dispatch/cache/cache.hpp"
#include "dispatch/settings.hpp"

namespace hoist::cli {
namespace {

std::string retry_advice(const dispatch::Failure& failure) {
  return failure.kind == dispatch::Failure::Kind::timeout
             ? "run `hoist doctor --retry`, with a larger HOIST_START_TIMEOUT if the driver is only slow"
             : "update the driver if you can, and run `hoist doctor --retry` to try again";
}

void explain_choice(Diagnosis& diagnosis) {
  const Machine& machine = diagnosis.machine;
  const std::string& wanted = machine.request.device;
  const std::vector<gpu::DeviceInfo>& devices = machine.list.devices;
  if (machine.store) {
    const gpu::DeviceInfo& chosen = machine.store->device();
    diagnosis.chosen = std::ranges::find_if(devices, [&](const gpu::DeviceInfo& device) { return device.is(chosen); }) -
                       devices.begin();
    diagnosis.why = wanted == "auto" ? "a card before built-in graphics, then double precision, then computing power"
                                     : "the best match for HOIST_DEVICE=" + wanted;
    if (gpu::is_list(wanted)) {
      diagnosis.why =
          fmt::format("the first of {} for HOIST_DEVICE={}", machine.list.all_for(machine.request).size(), wanted);
    } else if (const std::size_t equals = gpu::best_devices(devices, wanted).size(); equals > 1) {
      diagnosis.why += fmt::format(", and of {} equals the one for local rank {}", equals, machine.request.rank);
    }
  } else if (const dispatch::Failure& failure = machine.list.failure) {
    diagnosis.why = "the devices could not be listed";
    diagnosis.faults.push_back(
        {failure.cause, "move the ICD file of the broken driver out of /etc/OpenCL/vendors, or reinstall that driver"});
  } else if (wanted == "auto") {
    diagnosis.why = "there is no GPU, and OpenBLAS is faster than OpenCL on a CPU";
    std::ranges::copy(explain_missing_gpu(), std::back_inserter(diagnosis.faults));
  } else {
    diagnosis.why = "HOIST_DEVICE=" + wanted +
                    (wanted == "none"       ? ""
                     : gpu::is_list(wanted) ? " names a device that is not there"
                                            : " matches no device");
    diagnosis.faults.push_back(
        {diagnosis.why, "unset HOIST_DEVICE, or give it an index or part of a name from the list"});
  }
}

void check_installation(Diagnosis& diagnosis) {
  for (const char* name : {"libhoist.so.0", "hoist/hoist-helper"}) {
    const std::string path = library_path(name);
    if (access(path.c_str(), R_OK) != 0) diagnosis.faults.push_back({path + " is missing", "install Hoist again"});
  }
  if (diagnosis.machine.request.cpu.file.empty()) {
    diagnosis.faults.push_back({"OpenBLAS cannot be loaded", "install the package libopenblas0"});
  }
  if (dispatch::cache::is_distrusted()) {
    diagnosis.limits.push_back({"the cache is not used, since another user can write to it",
                                "remove that folder, or set XDG_CACHE_HOME to one of your own"});
  }
}

void examine_families(Diagnosis& diagnosis, const DoctorOptions& options) {
  const Machine& machine = diagnosis.machine;
  const Machine::Families all = dispatch::typed_families();
  Machine::Families wanted;
  std::ranges::copy_if(all, std::back_inserter(wanted), [&](dispatch::TypedFamily family) {
    return options.measure || (family == family.base() && !is_complex(family.precision));
  });
  try {
    machine.examine(wanted);
  } catch (const std::runtime_error& error) {
    diagnosis.faults.push_back({fmt::format("the device could not be examined: {}", error.what()),
                                "remove that cause, and run `hoist doctor` again"});
  }
  for (const dispatch::TypedFamily family : all) {
    if (const auto report = machine.report(family)) diagnosis.families.push_back(*report);
  }
}

void judge_device(Diagnosis& diagnosis) {
  const dispatch::Store& store = *diagnosis.machine.store;
  for (const Precision precision : {Precision::s, Precision::d}) {
    if (store.device().supports(precision)) continue;
    diagnosis.limits.push_back(
        {is_double(precision)        ? "the device has no IEEE double precision, so d and z routines stay on the CPU"
         : store.serves({precision}) ? "the device flushes subnormal floats, so of the s and c routines it takes only "
                                       "products with no tiny entries"
                                     : "the device has no IEEE single precision, so s and c routines stay on the CPU",
         "use the other precision, or choose another device with HOIST_DEVICE"});
  }
  if (const dispatch::Failure failure = diagnosis.machine.stall()) {
    return diagnosis.faults.push_back({"the device was given up for now: " + failure.cause, retry_advice(failure)});
  }
  for (const FamilyReport& report : diagnosis.families) {
    const std::string name = report.family.name();
    if (const dispatch::Failure& failure = report.self_test.failure) {
      diagnosis.faults.push_back(
          {fmt::format("the {} routines were given up: {}", name, failure.cause), retry_advice(failure)});
    } else if (const dispatch::Failure& first = report.self_test.passed_over) {
      diagnosis.limits.push_back(
          {fmt::format("the {} routines use plainer kernels: {}", name, first.cause), retry_advice(first)});
    }
  }
}

std::string describe_devices(const Diagnosis& diagnosis) {
  std::string text;
  std::string platform;
  Index index = 0;
  for (const gpu::DeviceInfo& device : diagnosis.machine.list.devices) {
    if (device.platform != platform) text += fmt::format("Platform: {}\n", printable(platform = device.platform));
    text += fmt::format("  {}: {} ({}, {:.1f} GiB, {} compute units, driver {})\n", index++, printable(device.name),
                        device.is_gpu   ? "GPU"
                        : device.is_cpu ? "CPU"
                                        : "accelerator",
                        static_cast<double>(device.memory) / (1 << 30), device.compute_units, printable(device.driver));
  }
  return fmt::format("{}Chosen:   {} ({})\n", text.empty() ? "Platform: none\n" : text,
                     diagnosis.chosen ? fmt::format("device {}", *diagnosis.chosen) : "none", printable(diagnosis.why));
}

std::string describe_families(const Diagnosis& diagnosis) {
  std::string kernels;
  std::string thresholds;
  bool was_busy = false;
  for (const auto& [family, self_test, sizes, is_measured, bus_bytes] : diagnosis.families) {
    thresholds += describe(sizes);
    was_busy |= !sizes.empty() && !is_measured;
    if (family != family.base() || self_test.failure) continue;
    kernels += fmt::format("  {}: {}{}; GEMM at {:.0f} GFLOP/s, bus at {:.1f} GB/s\n", letter_of(family.precision),
                           describe(self_test.tuning(family.precision)),
                           diagnosis.machine.store->tuned(family.precision) ? " (tuned)" : "",
                           self_test.speeds.gemm_flops / 1e9, bus_bytes / 1e9);
  }
  if (kernels.empty()) return "";
  std::string text = fmt::format(
      "\nKernels:\n{}\nThresholds (the size from which a square call goes to the device):\n{}", kernels, thresholds);
  if (const auto fixed = dispatch::settings().threshold)
    text += fmt::format("  HOIST_THRESHOLD={} overrides them.\n", *fixed);
  if (was_busy) text += "  Some are estimates, since the machine was too busy for timing.\n";
  if (std::ranges::count(diagnosis.families, false, [](const FamilyReport& each) { return each.thresholds.empty(); }) <
      std::ssize(all_precisions) * (std::ssize(dispatch::families) - 1)) {
    text +=
        "  Other routines are estimated until they have been timed, in the background or by `hoist doctor "
        "--measure`.\n";
  }
  return text;
}

std::string describe_all(const Diagnosis& diagnosis) {
  const dispatch::Cpu& cpu = diagnosis.machine.request.cpu;
  std::string text = fmt::format(
      "hoist {}\nLibrary:  {}\nOpenBLAS: {}\nCache:    {}\n{}{}", HOIST_VERSION, printable(library_path()),
      cpu.file.empty() ? "none" : printable(fmt::format("{} ({}, {} threads)", cpu.file, cpu.build, cpu.threads)),
      printable(dispatch::cache::folder()), describe_devices(diagnosis), describe_families(diagnosis));
  for (const auto& [heading, list] : {std::pair{"Note", &diagnosis.limits}, {"Fault", &diagnosis.faults}}) {
    for (const Fault& fault : *list)
      text += fmt::format("\n{}: {}.\n  Fix: {}.\n", heading, printable(fault.problem), fault.fix);
  }
  return diagnosis.faults.empty() ? text + "\nNo faults.\n" : text;
}

}  // namespace

Status doctor(const DoctorOptions& options) {
  dispatch::forget_device_lists();  // Programs with other environments are to look again too.
  Diagnosis diagnosis;
  check_installation(diagnosis);
  explain_choice(diagnosis);
  if (const auto& store = diagnosis.machine.store) {
    if (options.retry) store->forget();
    examine_families(diagnosis, options);
    judge_device(diagnosis);
  }
  print_now(options.json ? to_json(diagnosis) : describe_all(diagnosis));
  return !diagnosis.chosen ? no_device : diagnosis.faults.empty() ? success : failure;
}

}  // namespace hoist::cli
