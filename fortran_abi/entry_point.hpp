// Makes the Fortran and CBLAS functions of a routine family from the one function that describes it.
#pragma once

#include <chrono>
#include <new>
#include <tuple>

#include "dispatch/log.hpp"
#include "fortran_abi/arguments.hpp"
#include "fortran_abi/routines.hpp"

namespace hoist::abi {

template <class Parameter>
concept IsSize = requires {
  Parameter::name;
};

template <class Parameter>
concept IsFlag = requires(Parameter flag) {
  flag.letter;
};

template <auto describe, class = decltype(describe)>
class EntryPoint;

// The application's xerbla_ may jump or throw out of a forwarded call, so no frame here owns anything.
template <auto describe, class... Parameters>
class EntryPoint<describe, bool (*)(Reader&, Parameters...)> {
  template <class>
  using Address = void*;
  static constexpr int size_count = (int{IsSize<Parameters>} + ...);

 public:
  template <Precision precision, fallback::Naming naming>
  struct Fortran {
    static inline Binding binding;
    __attribute__((flatten)) static void call(Address<Parameters>... raw) {
      if (is_small(binding, raw...)) return forward(binding, raw...);
      route(binding, precision, no_order, forward_fortran, raw...);
    }
  };

  template <Precision precision, fallback::Naming naming>
  struct Cblas {
    static inline Binding binding;
    __attribute__((flatten)) static void call(Word order, typename Parameters::template InCblas<precision>... raw) {
      using Forward = void (*)(Word, decltype(raw)...);
      const auto forwarded = reinterpret_cast<Forward>(binding.forwarded.load());
      if (is_small(binding, raw...)) return forwarded(order, raw...);
      route(binding, precision, static_cast<std::uint32_t>(order), forward_cblas<decltype(raw)...>, raw...);
    }
  };

 private:
  static constexpr Word no_order = -1;
  static constexpr Word row_major = 101;
  static constexpr Word column_major = 102;

  // C callers leave out the hidden lengths of the flags, so they are never read. Each flag is one letter.
  static void forward(const Binding& binding, Address<Parameters>... raw) {
    [&]<std::size_t... flags>(std::index_sequence<flags...>) {
      using Forward = void (*)(Address<Parameters>..., decltype(flags)...);
      reinterpret_cast<Forward>(binding.forwarded.load())(raw..., (static_cast<void>(flags), 1)...);
    }
    (std::make_index_sequence<(std::size_t{IsFlag<Parameters>} + ...)>());
  }
  static void forward_fortran(const Binding& binding, Word, Address<Parameters>... raw) { forward(binding, raw...); }
  template <class... Raw>
  static void forward_cblas(const Binding& binding, Word order, Raw... raw) {
    reinterpret_cast<void (*)(Word, Raw...)>(binding.forwarded.load())(order, raw...);
  }

  template <class Parameter, class Raw, class Visit>
  static void if_size(Raw raw, bool wide, Visit visit) {
    if constexpr (IsSize<Parameter>) visit(Parameter::name.data(), integer_of(raw, wide));
  }

  // The largest size stands in for those that a routine with fewer than three repeats, and for nrhs: one right-hand
  // side does not make a factorisation small.
  template <class... Raw>
  static bool is_small(const Binding& binding, Raw... raw) {
    double volume = 1;
    double largest = 0;
    const auto include = [&](const char* name, Index size) {
      if (name[1] == '\0') volume *= static_cast<double>(size);
      largest = std::max(largest, static_cast<double>(size));
    };
    const bool wide = binding.wide;
    (if_size<Parameters>(raw, wide, include), ...);
    for (int count = size_count - (int{std::is_same_v<Parameters, Nrhs>} + ...); count < 3; ++count) volume *= largest;
    return volume < binding.smallest_volume;
  }

  template <class... Raw>
  static bool offer(Reader& reader, Raw... raw) {
    try {
      return describe(reader, Parameters(reader, raw)...);
    } catch (const std::bad_alloc&) {
      if (reader.device_worked || reader.cpu_worked) throw;  // starting afresh would give a wrong answer
      reader.reason = dispatch::Reason::memory;
      return false;
    }
  }

  template <class... Raw>
  __attribute__((noinline)) static void route(const Binding& binding, Precision precision, Word order,
                                              void (*forward_call)(const Binding&, Word, Raw...), Raw... raw) {
    using Clock = std::chrono::steady_clock;
    const auto start = binding.logged ? Clock::now() : Clock::time_point();
    std::array<dispatch::NamedSize, size_count> sizes{};
    auto next = sizes.begin();
    (if_size<Parameters>(raw, binding.wide, [&](const char* name, Index size) { *next++ = {name, size}; }), ...);

    Reader reader{{*binding.cpu, precision, binding.routine}, order == row_major};
    reader.require(order == no_order || order == row_major || order == column_major);
    if (!offer(reader, raw...)) forward_call(binding, order, raw...);

    if (!binding.logged) return;
    const std::chrono::duration<double> time = Clock::now() - start;
    dispatch::log_call(reader, {binding.routine, order != no_order, sizes, time.count()});
  }
};

}  // namespace hoist::abi
