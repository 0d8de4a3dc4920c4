// The inner products that the one GEMM (kernels/gemm_tiles.cl) can have. A new one is a row here and its .cl file.
#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <utility>

#include "gpu/runtime/device_info.hpp"

namespace hoist::gpu {

enum class GemmForm : std::uint8_t { portable, tensor, bf16 };

struct GemmFormTraits {
  std::string_view name;  // as the log gives it
  const char* program;    // kernels/<program>.cl
  Index slab_depth;       // the real numbers of k in one packed slab
  // The bytes that one real number takes in each packed operand, or 0 for as many as in the precision.
  Index left_bytes;
  Index right_bytes;
  int least_ptx;  // the compute capability whose instructions it needs, or 0 for none
  bool single_only;
  // A form with a fallback cannot hold every number. Packing checks their range, and the fallback, which is enqueued
  // behind it, does the product if that check fails. Only large products repay those extra launches.
  std::optional<GemmForm> fallback;

  bool runs_with(int ptx, Precision precision) const {
    return ptx >= least_ptx && !(single_only && is_double(precision));
  }
};

// In the order of the enumeration. Of those that a device can run, the later is the faster.
inline constexpr std::array gemm_forms{
    GemmFormTraits{"portable", "gemm_portable", 16, 0, 0, 0, false},
    GemmFormTraits{"tensor", "gemm_tensor", 16, 8, 8, 8, false},
    GemmFormTraits{"bf16", "gemm_bf16", 32, 4, 6, 8, true, GemmForm::tensor},
};

constexpr const GemmFormTraits& traits_of(GemmForm form) { return gemm_forms.at(std::to_underlying(form)); }

// The fastest form that this PTX allows among those with this fallback, or with none.
inline std::optional<GemmForm> fastest_form(int ptx, Precision precision, std::optional<GemmForm> fallback) {
  for (std::size_t row = gemm_forms.size(); row-- > 0;) {
    if (gemm_forms.at(row).fallback == fallback && gemm_forms.at(row).runs_with(ptx, precision)) return GemmForm(row);
  }
  return std::nullopt;
}

}  // namespace hoist::gpu
