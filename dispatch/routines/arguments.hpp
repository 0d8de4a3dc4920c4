// The kinds of argument that BLAS and LAPACK routines take, and how each is read from a Fortran or a CBLAS call.
//
// A routine is one function with these as its parameters, which turns them into views. Whatever looks wrong only clears
// `valid`: the call then goes to the CPU library, which reports it.
#pragma once

#include <bit>
#include <optional>

#include "dispatch/call.hpp"
#include "gpu/view.hpp"

namespace hoist::dispatch {

using fallback::Integers;

// Hands out a call's arguments in order.
class Reader : public Call {
 public:
  Reader(const Call& call, const fallback::RawArguments& raw, bool is_cblas)
      : Call(call), cblas(is_cblas), wide(cpu != nullptr && cpu->wide()), raw_(raw) {
    if (!cblas) return;
    constexpr Index by_rows = 101;
    constexpr Index by_columns = 102;
    const auto order = static_cast<std::int32_t>(word());
    row_major = order == by_rows;
    require(row_major || order == by_columns);
  }

  void require(bool condition) { valid = valid && condition; }

  const fallback::RawArguments& raw() const { return raw_; }
  std::size_t words_read() const { return next_word_; }
  std::uintptr_t word() { return raw_.words.at(next_word_++); }
  std::byte* address() { return std::bit_cast<std::byte*>(word()); }
  // CBLAS's come by value, in a register whose upper half is undefined if they have 32 bits.
  Index integer() {
    std::uintptr_t value = word();
    return Integers{cblas ? &value : std::bit_cast<void*>(value), wide}[0];
  }
  // CBLAS passes a real one by value.
  Scalar scalar(Precision type) {
    return load_scalar(type,
                       cblas && !is_complex(type) ? static_cast<const void*>(&raw_.reals.at(next_real_++)) : address());
  }

  const bool cblas;
  const bool wide;
  bool row_major = false;
  bool valid = true;

 private:
  const fallback::RawArguments& raw_;
  std::size_t next_word_ = 0;
  std::size_t next_real_ = 0;
};

// A letter, or in CBLAS the constant `first` plus the letter's position.
template <int first, char... letters>
struct Flag {
  explicit Flag(Reader& reader) {
    if (!reader.cblas) {
      letter = static_cast<char>(static_cast<char>(*reader.address()) & ~0x20);
    } else if (const auto position = static_cast<std::uint32_t>(reader.word() - first); position < sizeof...(letters)) {
      letter = std::array{letters...}[position];
    }
    reader.require(((letter == letters) || ...));
  }
  bool operator==(char other) const { return letter == other; }

  char letter = 0;
};

struct Transpose : Flag<111, 'N', 'T', 'C'> {
  using Flag::Flag;
  HostView operator()(const HostView& v) const { return letter == 'N' ? v : v.transposed().conjugated(letter == 'C'); }
  // The matrix as stored, when op() of it is rows by cols.
  std::pair<Index, Index> stored(Index rows, Index cols) const {
    return letter == 'N' ? std::pair{rows, cols} : std::pair{cols, rows};
  }
};

struct Uplo : Flag<121, 'U', 'L'> {
  using Flag::Flag;
  Part part() const { return letter == 'U' ? Part::upper : Part::lower; }
};

struct Diag : Flag<131, 'N', 'U'> {
  using Flag::Flag;
  Diagonal kind() const { return letter == 'U' ? Diagonal::unit : Diagonal::stored; }
};

struct Side : Flag<141, 'L', 'R'> {
  using Flag::Flag;
  // Brings an operand of a right-hand problem into the left-hand form.
  HostView operator()(const HostView& v) const { return letter == 'L' ? v : v.transposed(); }
};

// A leading dimension, an increment or the length of a workspace.
struct Integer {
  explicit Integer(Reader& reader) : value(reader.integer()) {}
  operator Index() const { return value; }

  Index value;
};

// A dimension of the problem. The log shows these, and they say at once that a call is small.
template <char... letters>
struct Size : Integer {
  static constexpr std::array<char, sizeof...(letters) + 1> name{letters...};

  explicit Size(Reader& reader) : Integer(reader) { reader.require(value >= 0); }
};

using M = Size<'m'>;
using N = Size<'n'>;
using K = Size<'k'>;
using Nrhs = Size<'n', 'r', 'h', 's'>;

// alpha or beta.
template <bool always_real>
struct Number {
  explicit Number(Reader& reader) : value(reader.scalar(always_real ? real_of(reader.precision) : reader.precision)) {}
  operator Scalar() const { return value; }

  Scalar value;
};

using Factor = Number<false>;
using RealFactor = Number<true>;

class Array {
 public:
  explicit Array(Reader& reader) : reader_(reader), memory_(reader.address()) {}

  HostView matrix(Index rows, Index cols, Index leading) const {
    if (reader_.row_major) std::swap(rows, cols);
    reader_.require(leading >= std::max<Index>(rows, 1));
    const HostView view = HostView::column_major(memory_, reader_.precision, rows, cols, leading);
    return reader_.row_major ? view.transposed() : view;
  }
  // op(A), which is rows by cols.
  HostView matrix(Transpose op, Index rows, Index cols, Index leading) const {
    const auto [stored_rows, stored_cols] = op.stored(rows, cols);
    return op(matrix(stored_rows, stored_cols, leading));
  }
  // A column, in the order of memory whatever the increment's sign.
  HostView vector(Index length, Index increment = 1) const {
    reader_.require(increment != 0);
    if (std::abs(increment) == 1) return HostView::column_major(memory_, reader_.precision, length, 1, length);
    return HostView::column_major(memory_, reader_.precision, 1, length, std::abs(increment)).transposed();
  }
  HostView real_vector(Index length) const {
    HostView view = vector(length);
    view.precision = real_of(view.precision);
    return view;
  }

 private:
  Reader& reader_;
  std::byte* memory_;
};

// Pivots, info and other integer outputs.
struct IntegerArray : Integers {
  explicit IntegerArray(Reader& reader) : Integers{reader.address(), reader.wide} {}
};

// An argument that only the complex forms have, such as rwork, or only the real ones.
template <class Parameter, bool complex>
struct OnlyIf : std::optional<Parameter> {
  static constexpr std::size_t real_arguments = complex ? 0 : 1;
  static constexpr std::size_t complex_arguments = complex ? 1 : 0;

  explicit OnlyIf(Reader& reader) {
    if (is_complex(reader.precision) == complex) this->emplace(reader);
  }
};

template <class Parameter>
using IfComplex = OnlyIf<Parameter, true>;
template <class Parameter>
using IfReal = OnlyIf<Parameter, false>;

}  // namespace hoist::dispatch
