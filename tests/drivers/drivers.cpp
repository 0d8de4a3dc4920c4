// The kernels on other drivers than the tests' own, and compiled for devices that are not here.

#include <filesystem>

#include "base/text.hpp"
#include "gpu/runtime/tuning.hpp"
#include "kernels/sources.hpp"
#include "tests/cli/virtual_environment.hpp"

namespace hoist::test {
namespace {

// It is kept beside the test programs.
void check_on(const std::string& package) {
  const std::string prefix = conda_environment(package);
  const Outcome outcome = run({.words = {tree_file("bin/hoist"), "check", "--device", "cpu", "--precisions", "dc"},
                               .environment = {"OCL_ICD_VENDORS=" + prefix + "/etc/OpenCL/vendors",
                                               "XDG_CACHE_HOME=" + scratch_folder(), "HOIST_START_TIMEOUT=600"},
                               .time_limit = 7000});
  expect_success(outcome);
}

TEST(a_newer_pocl_passes_the_check) { check_on("pocl-cpu"); }

TEST(intels_cpu_runtime_passes_the_check) { check_on("intel-opencl-rt"); }

// Gives Clang each program that the device's default tunings may need. Returns the files that it has written.
Words compile_for(const gpu::DeviceInfo& device, const Words& target) {
  const std::string folder = scratch_folder();
  Words outputs;
  for (const hoist::Precision precision : all_precisions) {
    gpu::Tuning tuning = default_tuning(device, precision, {});
    tuning.local_bytes = device.local_memory;         // all that an offline compiler gives
    tuning.two_stage_size = tuning.ptx == 0 ? 1 : 0;  // whose tensor-core form needs more
    for (const std::string_view program : kernels::program_names()) {
      if (!may_need(device, program, precision, tuning)) continue;
      outputs.push_back(folder + "/" + letter_of(precision) + "-" + std::string(program));
      Command command{{"clang-22", "-x", "cl", "-O2", "-S", "-o", outputs.back(), "-"}};
      command.words.append_range(target);
      command.words.append_range(split(build_options(device, program, precision, tuning), " "));
      command.input = kernels::program_source(program);
      set_context(outputs.back());
      expect_success(run(command));
    }
  }
  return outputs;
}

const gpu::DeviceInfo a_gpu{
    .is_gpu = true, .exact_float = true, .exact_double = true, .local_memory = 48 << 10, .largest_group = 256};

TEST(the_kernels_compile_for_amd) {
  for (const std::string chip : {"gfx90a", "gfx1100"}) {
    for (const std::string& file : compile_for(a_gpu, {"--target=amdgcn-amd-amdhsa", "-mcpu=" + chip, "-nogpulib"}))
      CHECK(read_file(file).contains(chip), "%s is not for %s", file.c_str(), chip.c_str());
  }
}

// The assembler refuses any instruction that the chip lacks.
TEST(the_kernels_assemble_for_other_nvidia_generations) {
  const std::string assembler = conda_environment("cuda-nvcc-tools") + "/bin/ptxas";
  for (const int generation : {8, 10, 12}) {
    gpu::DeviceInfo device = a_gpu;
    device.nvidia_generation = generation;
    device.driver = "580";
    const std::string chip = text("sm_%d0", generation);
    for (const std::string& file :
         compile_for(device, {"--target=nvptx64-nvidia-cuda", "-nogpulib", "-march=" + chip, "-Dasm=__asm__", "-Xclang",
                              "-target-feature", "-Xclang", "+ptx87"})) {
      set_context(file);
      expect_success(run({{assembler, "--compile-only", "--gpu-name", chip, file, "--output-file", file + ".o"}}));
    }
  }
}

}  // namespace
}  // namespace hoist::test
