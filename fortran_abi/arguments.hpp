// The kinds of argument that BLAS and LAPACK routines take, and how each is read from a Fortran or a CBLAS call.
//
// A routine family is one function with these as its parameters. It turns them into views and offers those to
// dispatch. Whatever looks wrong only clears `valid`: the call then goes to OpenBLAS, which reports it.
#pragma once

#include <type_traits>

#include "dispatch/call.hpp"
#include "gpu/view.hpp"

namespace hoist::abi {

struct Reader : dispatch::Call {
  bool row_major = false;
  bool valid = true;

  void require(bool condition) { valid = valid && condition; }
};

// CBLAS's integers and enumerations come by value, in a register whose upper half is undefined if they are 32 bits.
using Word = std::int64_t;

inline Index integer_of(Word word, bool wide) { return wide ? word : static_cast<std::int32_t>(word); }
inline Index integer_of(void* address, bool wide) { return fallback::Integers{address, wide}[0]; }

// A letter, or in CBLAS the constant `first` plus the letter's position.
template <int first, char... letters>
struct Flag {
  template <Precision>
  using InCblas = Word;

  Flag(Reader& reader, void* text) : letter(static_cast<char>(*static_cast<const char*>(text) & ~0x20)) {
    reader.require(((letter == letters) || ...));
  }
  Flag(Reader& reader, Word constant) {
    const auto position = static_cast<std::uint32_t>(constant - first);
    reader.require(position < sizeof...(letters));
    if (position < sizeof...(letters)) letter = std::array{letters...}[position];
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
  template <Precision>
  using InCblas = Word;

  template <class Raw>
  Integer(Reader& reader, Raw raw) : value(integer_of(raw, reader.cpu.wide())) {}
  operator Index() const { return value; }

  Index value;
};

// A dimension of the problem. The log shows these, and their product says at once that a call is small.
template <char... letters>
struct Size : Integer {
  static constexpr std::array<char, sizeof...(letters) + 1> name{letters...};

  template <class Raw>
  Size(Reader& reader, Raw raw) : Integer(reader, raw) {
    reader.require(value >= 0);
  }
};

using M = Size<'m'>;
using N = Size<'n'>;
using K = Size<'k'>;
using Nrhs = Size<'n', 'r', 'h', 's'>;

template <Precision p>
using RealOf = std::conditional_t<is_double(p), double, float>;

// alpha or beta. CBLAS passes a real one by value.
template <bool always_real>
struct Number {
  template <Precision p>
  using InCblas = std::conditional_t<is_complex(p) && !always_real, void*, RealOf<p>>;

  Number(Reader& reader, void* address)
      : value(load_scalar(always_real ? real_of(reader.precision) : reader.precision, address)) {}
  Number(Reader&, double real) : value(real) {}
  operator Scalar() const { return value; }

  Scalar value;
};

using Factor = Number<false>;
using RealFactor = Number<true>;

class Array {
 public:
  template <Precision>
  using InCblas = void*;

  Array(Reader& reader, void* address) : reader_(reader), memory_(static_cast<std::byte*>(address)) {}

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
struct IntegerArray : fallback::Integers {
  IntegerArray(Reader& reader, void* address) : Integers{address, reader.cpu.wide()} {}
};

}  // namespace hoist::abi
