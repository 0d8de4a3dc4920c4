// What differs between x86-64 and 64-bit Arm, apart from the calling convention, which fortran_abi/ has.
#pragma once

#include <elf.h>

#include <array>
#include <cfenv>
#include <string>

#include "base/files.hpp"
#include "base/precision.hpp"

#ifdef __x86_64__
#include <cpuid.h>
#include <emmintrin.h>
#endif

namespace hoist {

inline constexpr Index cache_line = 64;

#ifdef __x86_64__

// The relocations that put a function's address in a slot.
inline constexpr std::array<Elf64_Word, 3> address_relocations{R_X86_64_JUMP_SLOT, R_X86_64_GLOB_DAT, R_X86_64_64};

// Copies to a cache line without reading it first. Others see that only after finish_streaming().
inline void stream_line(std::byte* to, const std::byte* from) {
#pragma GCC unroll 4
  for (Index at = 0; at < cache_line; at += sizeof(__m128i))
    _mm_stream_si128(reinterpret_cast<__m128i*>(to + at), _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + at)));
}
inline void finish_streaming() { _mm_sfence(); }

// For code that runs before the C library can be called.
[[gnu::always_inline]] inline void raw_system_call(long number, long first, long second, void* third) {
  asm volatile("syscall" : "+a"(number) : "D"(first), "S"(second), "d"(third) : "rcx", "r11", "memory");
}

// The x87 and the SSE unit each have a mode.
inline bool rounds_to_nearest() {
  return std::fegetround() == FE_TONEAREST && _MM_GET_ROUNDING_MODE() == _MM_ROUND_NEAREST;
}

inline std::string processor_name() {
  std::array<unsigned, 13> words{};
  for (std::size_t leaf = 0; leaf < 3; ++leaf) {
    __get_cpuid(0x80000002 + leaf, &words.at(4 * leaf), &words.at(4 * leaf + 1), &words.at(4 * leaf + 2),
                &words.at(4 * leaf + 3));
  }
  return reinterpret_cast<const char*>(words.data());
}

#else

inline constexpr std::array<Elf64_Word, 3> address_relocations{R_AARCH64_JUMP_SLOT, R_AARCH64_GLOB_DAT,
                                                               R_AARCH64_ABS64};

inline void stream_line(std::byte* to, const std::byte* from) {
  asm volatile("ldp q0, q1, [%1]; ldp q2, q3, [%1, 32]; stnp q0, q1, [%0]; stnp q2, q3, [%0, 32]"
               :
               : "r"(to), "r"(from)
               : "v0", "v1", "v2", "v3", "memory");
}
// The device, which lies outside the cores' own domain, must see ordinary stores too.
inline void finish_streaming() { asm volatile("dmb oshst" ::: "memory"); }

[[gnu::always_inline]] inline void raw_system_call(long number, long first, long second, void* third) {
  asm volatile("mov x8, %0; mov x0, %1; mov x1, %2; mov x2, %3; svc 0"
               :
               : "r"(number), "r"(first), "r"(second), "r"(third)
               : "x0", "x1", "x2", "x8", "memory");
}

inline bool rounds_to_nearest() { return std::fegetround() == FE_TONEAREST; }

inline std::string processor_name() { return read_file("/sys/devices/system/cpu/cpu0/regs/identification/midr_el1"); }

#endif

}  // namespace hoist
