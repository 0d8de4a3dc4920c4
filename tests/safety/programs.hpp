#pragma once

#include <algorithm>

#include "gpu/runtime/kernel_set.hpp"
#include "kernels/sources.hpp"
#include "tests/support/test.hpp"

namespace hoist::test {

inline void expect_every_portable_program(const std::vector<gpu::ProgramName>& used, bool emulates = false) {
  for (const std::string_view program : kernels::program_names()) {
    if (!emulates && (program == "emulation" || program == "gemm_int8")) continue;
    CHECK(program == "gemm_tensor" || program == "gemm_bf16" ||
              std::ranges::contains(used, program, &gpu::ProgramName::program),
          "nothing runs %s.cl", std::string(program).c_str());
  }
}

}  // namespace hoist::test
