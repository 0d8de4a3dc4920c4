// What the entry points need to know of a routine, worked out from the one function that describes it.
#pragma once

#include <tuple>

#include "dispatch/routines/arguments.hpp"

namespace hoist::dispatch {

struct Signature {
  struct Dimension {
    const char* name = nullptr;
    std::size_t position = 0;  // among the Fortran arguments
  };

  // Nothing if the CPU library is to take the call, whose operands are then as they came. Otherwise the value that a
  // function such as dlange returns, or 0.
  std::optional<double> (*read_and_offer)(Reader&);
  std::array<Dimension, 3> all_dimensions;
  std::size_t dimension_count = 0;
  std::size_t real_arguments = 0;
  std::size_t complex_arguments = 0;

  std::span<const Dimension> dimensions() const { return {all_dimensions.data(), dimension_count}; }
  std::size_t arguments(Precision precision) const {
    return is_complex(precision) ? complex_arguments : real_arguments;
  }
  // read_and_offer, which also gives nothing if the device or the host's memory fails before anything is written.
  std::optional<double> offer(Reader& reader) const;
};

// A subroutine's function says whether it has done the call. That of a function gives an optional value.
template <auto describe, class Result, class... Parameters>
constexpr Signature signature_from(Result (*)(Reader&, Parameters...)) {
  Signature signature{[](Reader& reader) -> std::optional<double> {
    const std::tuple<Reader&, Parameters...> arguments{reader, Parameters(reader)...};  // braces keep them in order
    if constexpr (std::is_same_v<Result, bool>) {
      return std::apply(describe, arguments) ? std::optional(0.0) : std::nullopt;
    } else {
      return std::apply(describe, arguments);
    }
  }};
  const auto add = [&]<class Parameter>(std::type_identity<Parameter>) {
    if constexpr (requires { Parameter::name; }) {
      signature.all_dimensions.at(signature.dimension_count++) = {Parameter::name.data(), signature.real_arguments};
    }
    if constexpr (requires { Parameter::real_arguments; }) {
      signature.real_arguments += Parameter::real_arguments;
      signature.complex_arguments += Parameter::complex_arguments;
    } else {
      ++signature.real_arguments;
      ++signature.complex_arguments;
    }
  };
  (add(std::type_identity<Parameters>()), ...);
  return signature;
}

template <auto describe>
inline constexpr Signature signature_of = signature_from<describe>(describe);

}  // namespace hoist::dispatch
