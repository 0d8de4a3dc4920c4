// A call as trampolines.S has saved it.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "fallback/fortran_call.hpp"
#include "fallback/imports.hpp"

namespace hoist::abi {

// Registers are in the order of their encoding. Only a call through an exported name has those saved that hold no
// arguments. The first of the reals also takes the value that a function returns.
//
// callee() is the function that the caller called, if it did so through a register, or else 0. Where that is not
// Hoist's, it has jumped here as its last act, and the return address says nothing of it.
// slot() may be the import slot through which the call has reached `entry`.
#ifdef __x86_64__
struct SavedRegisters {
  static constexpr std::array<std::size_t, 6> arguments_in{7, 6, 2, 1, 8, 9};

  std::array<std::uintptr_t, 16> registers;
  std::array<double, 8> reals;
  std::uintptr_t padding;
  const unsigned char* return_address;

  std::uintptr_t callee() const {
    if (return_address[-2] != 0xff || (return_address[-1] & 0xf8) != 0xd0) return 0;  // call *%register
    return registers[(return_address[-3] == 0x41 ? 8 : 0) + (return_address[-1] & 7)];
  }
  static std::uintptr_t slot(std::uintptr_t) { return 0; }
};
#else
struct SavedRegisters {
  static constexpr std::array<std::size_t, 8> arguments_in{0, 1, 2, 3, 4, 5, 6, 7};

  std::array<std::uintptr_t, 30> registers;
  const unsigned char* return_address;
  std::uintptr_t padding;
  std::array<double, 8> reals;

  std::uintptr_t callee() const {
    std::uint32_t instruction = 0;
    std::memcpy(&instruction, return_address - sizeof instruction, sizeof instruction);
    const std::size_t number = instruction >> 5 & 31;
    return (instruction & 0xfffffc1f) == 0xd63f0000 && number < registers.size() ? registers[number] : 0;  // blr
  }
  // A PLT leaves it in x16, and the loader's resolver in x17. Each jumps through the other.
  std::uintptr_t slot(std::uintptr_t entry) const {
    return registers[17] == entry ? registers[16] : registers[16] == entry ? registers[17] : 0;
  }
};
#endif

struct Frame : SavedRegisters {
  // Where an integer or address argument lies, in bytes from the frame. Those that have no register follow the frame.
  static constexpr std::size_t place_of(std::size_t position) {
    constexpr std::size_t count = arguments_in.size();
    return position < count ? 8 * arguments_in.at(position) : sizeof(Frame) + 8 * (position - count);
  }

  __attribute__((no_sanitize("address"))) std::uintptr_t word_at(std::size_t place) const {
    return *reinterpret_cast<const std::uintptr_t*>(reinterpret_cast<const std::byte*>(this) + place);
  }

  // C callers leave out the hidden lengths of the flags, so those are never read.
  fallback::RawArguments arguments(std::size_t count) const {
    fallback::RawArguments raw;
    for (std::size_t position = 0; position < count; ++position) raw.words.at(position) = word_at(place_of(position));
    raw.reals = {reals[0], reals[1]};
    return raw;
  }
};

inline constexpr std::size_t trampoline_bytes = 16;
inline constexpr std::size_t name_bytes = 32;

}  // namespace hoist::abi

// What trampolines.S defines.
#pragma GCC visibility push(hidden)
extern "C" {
extern const std::byte hoist_exports[], hoist_exports_end[];
extern const char hoist_export_names[][hoist::abi::name_bytes];
extern const std::byte hoist_entry_points[], hoist_meters[];
void hoist_return();
// Makes the frame's call of any function, and leaves what that returns in the frame for hoist_return_forwarded().
void hoist_forward(hoist::abi::Frame* frame, void* function);
void hoist_return_forwarded();
extern const unsigned char hoist_forwarded[];  // where that function returns to
}
#pragma GCC visibility pop

namespace hoist::abi {

inline fallback::CodeRange trampolines() {
  return {std::bit_cast<std::uintptr_t>(&hoist_exports[0]), std::bit_cast<std::uintptr_t>(&hoist_exports_end[0])};
}
inline std::size_t number_of_export(const void* trampoline) {
  return (static_cast<const std::byte*>(trampoline) - hoist_exports) / trampoline_bytes;
}

}  // namespace hoist::abi
