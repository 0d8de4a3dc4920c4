// Matrices as every layer sees them. Cutting, transposing and reversing a view touch no data.
#pragma once

#include <algorithm>
#include <cstddef>

#include "base/precision.hpp"

namespace cl {
class Buffer;
}

namespace hoist {

// The values of these enumerations are repeated in kernels/matrix.cl.
enum class Part : std::int32_t { all, lower, upper };           // the entries that are stored
enum class Rest : std::int32_t { zero, symmetric, hermitian };  // what the others stand for
enum class Diagonal : std::int32_t { stored, unit, real };      // a unit diagonal is never read

constexpr Part opposite(Part part) {
  return part == Part::all ? part : part == Part::lower ? Part::upper : Part::lower;
}

constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }
constexpr Index round_up(Index a, Index b) { return ceil_div(a, b) * b; }

// The indices begin, begin + 1, ..., end - 1.
struct Range {
  Index begin = 0;
  Index end = 0;

  Index size() const { return end - begin; }
  bool empty() const { return end <= begin; }
  // The same places, counted from the other end of `count`.
  Range from_end(Index count) const { return {count - end, count - begin}; }
  bool operator==(const Range&) const = default;
};

// Kernels receive this struct as it is.
struct Layout {
  Index offset = 0;  // of entry (0, 0), in entries
  Index rows = 0;
  Index cols = 0;
  Index row_stride = 1;
  Index col_stride = 1;
  Index shift = 0;  // entry (i, j) is on the diagonal if j - i == shift
  std::int32_t conjugate = 0;
  Part part = Part::all;
  Rest rest = Rest::zero;
  Diagonal diagonal = Diagonal::stored;
};

template <class Memory>
struct View : Layout {
  Memory* memory = nullptr;
  Precision precision = Precision::d;
  bool by_rows = false;  // rows, not columns, are contiguous; the strides cannot tell when a dimension is 1

  static View column_major(Memory* memory, Precision precision, Index rows, Index cols, Index leading) {
    return {{.rows = rows, .cols = cols, .col_stride = leading}, memory, precision};
  }

  bool empty() const { return rows <= 0 || cols <= 0; }
  bool triangular() const { return part != Part::all && rest == Rest::zero; }
  bool mirrored() const { return part != Part::all && rest != Rest::zero; }
  Index leading() const { return by_rows ? row_stride : col_stride; }
  Index bytes() const { return rows * cols * size_of(precision); }
  double stored_bytes() const { return static_cast<double>(bytes()) / (part != Part::all && rows == cols ? 2 : 1); }

  View block(Range row_range, Range col_range) const {
    View v = *this;
    v.offset += row_range.begin * row_stride + col_range.begin * col_stride;
    v.shift += row_range.begin - col_range.begin;
    v.rows = row_range.size();
    v.cols = col_range.size();
    return v;
  }
  View block(Range both) const { return block(both, both); }
  View row_block(Range range) const { return block(range, {0, cols}); }
  View col_block(Range range) const { return block({0, rows}, range); }

  // The entries (i, i), as a column.
  View main_diagonal() const {
    View v = general().block({0, std::min(rows, cols)}, {0, 1});
    v.row_stride = row_stride + col_stride;
    v.by_rows = false;
    return v;
  }

  View transposed() const {
    View v = *this;
    std::swap(v.rows, v.cols);
    std::swap(v.row_stride, v.col_stride);
    v.shift = -shift;
    v.part = opposite(part);
    v.by_rows = !by_rows;
    return v;
  }
  View conjugated(bool when = true) const {
    View v = *this;
    if (when && is_complex(precision)) v.conjugate ^= 1;
    return v;
  }
  View adjoint() const { return transposed().conjugated(); }
  // Turned, if need be, so that its columns are contiguous.
  View as_stored() const { return by_rows ? transposed() : *this; }

  // For matrices with no structure.
  View rows_reversed() const {
    View v = *this;
    v.offset += (rows - 1) * row_stride;
    v.row_stride = -row_stride;
    return v;
  }
  View cols_reversed() const { return transposed().rows_reversed().transposed(); }
  // Both orders reversed, which turns an upper triangle into a lower one.
  View reversed() const {
    View v = rows_reversed().cols_reversed();
    v.shift = cols - rows - shift;
    v.part = opposite(part);
    return v;
  }

  // These three put the diagonal through entry (0, 0).
  View triangle(Part stored, Diagonal kind = Diagonal::stored) const { return structured(stored, Rest::zero, kind); }
  View symmetric(Part stored) const { return structured(stored, Rest::symmetric, Diagonal::stored); }
  View hermitian(Part stored) const { return structured(stored, Rest::hermitian, Diagonal::real); }
  View general() const { return triangle(Part::all); }

  // The same entries in memory, read with the structure and conjugation of `model`.
  View like(const Layout& model) const {
    View v = structured(model.part, model.rest, model.diagonal);
    v.shift = model.shift;
    v.conjugate = model.conjugate;
    return v;
  }

  // The rows in which some column of `col_range` has a stored entry, leaving out a unit diagonal.
  Range stored_rows(Range col_range) const {
    const Index unit = diagonal == Diagonal::unit ? 1 : 0;
    if (part == Part::lower) return {std::clamp<Index>(col_range.begin - shift + unit, 0, rows), rows};
    if (part == Part::upper) return {0, std::clamp<Index>(col_range.end - shift - unit, 0, rows)};
    return {0, rows};
  }

  bool meets_diagonal() const { return -rows < shift && shift < cols; }
  // True for a block that lies wholly in the triangle that is not stored.
  bool outside_part() const { return part != Part::all && !meets_diagonal() && (part == Part::lower) == (shift < 0); }

  // A block that misses the diagonal, as a matrix with no structure. Not for a block of zeros.
  View plain() const {
    if (part == Part::all || meets_diagonal()) return *this;
    if (!outside_part()) return general();
    const View image = block({-shift, cols - shift}, {shift, rows + shift});
    return image.transposed().conjugated(rest == Rest::hermitian).general();
  }

  bool same_entries(const View& other) const {
    return memory == other.memory && offset == other.offset && rows == other.rows && cols == other.cols &&
           row_stride == other.row_stride && col_stride == other.col_stride && by_rows == other.by_rows;
  }

 private:
  View structured(Part stored, Rest others, Diagonal kind) const {
    View v = *this;
    v.part = stored;
    v.rest = others;
    v.diagonal = kind;
    v.shift = 0;
    return v;
  }
};

// The caller's memory. Its strides are positive, and one of them is 1.
using HostView = View<std::byte>;
using DeviceView = View<cl::Buffer>;

inline std::byte* address_of(const HostView& v, Index row = 0, Index col = 0) {
  return v.memory + (v.offset + row * v.row_stride + col * v.col_stride) * size_of(v.precision);
}

// Copies the stored entries of a column-major view to the same places in another.
inline void copy_stored(const HostView& from, const HostView& to) {
  for (Index col = 0; col < from.cols; ++col) {
    const Range rows = from.stored_rows({col, col + 1});
    std::memcpy(address_of(to, rows.begin, col), address_of(from, rows.begin, col),
                rows.size() * size_of(to.precision));
  }
}

// Calls `visit` with consecutive ranges of at most `step` indices that cover `whole`.
template <class Visit>
void for_each_range(Range whole, Index step, Visit visit) {
  for (Index begin = whole.begin; begin < whole.end; begin += step) {
    visit(Range{begin, std::min(begin + step, whole.end)});
  }
}

// Cuts a range near its middle, at a multiple of `unit` from its beginning. It must be longer than `unit`.
inline std::pair<Range, Range> halves(Range whole, Index unit = 1) {
  const Index middle = whole.begin + ceil_div(whole.size(), unit) / 2 * unit;
  return {{whole.begin, middle}, {middle, whole.end}};
}

}  // namespace hoist
