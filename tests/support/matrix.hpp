// An operand in memory that punishes any access that the reference routine would not make.
#pragma once

#include <cstddef>
#include <vector>

#include "tests/support/dense.hpp"

namespace hoist::test {

struct Layout {
  int padding = 3;  // the leading dimension minus the least one allowed
  bool row_major = false;
  int slack = 0;  // bytes between the last element and the end of its page; an odd number misaligns the operand
  // OpenBLAS's kernels read a little too far, so an operand that may reach them gets NaN in place of unreadable pages.
  bool fenced = true;
};

// Only the elements of `part` are stored. Every page without one is unreadable, which costs no memory, so the padding
// may be huge. The rest of each readable page holds signalling NaNs. The last column ends where its page ends.
class Matrix {
 public:
  Matrix(Precision p, const Dense& values, Part part = Part::all, Layout layout = {});
  Matrix(const Matrix&) = delete;
  ~Matrix();

  void* data() const { return data_; }
  int ld() const { return ld_; }

  // These make the operand read-only, and unreadable.
  void freeze() const;
  void hide() const;

  // The stored part, with zeros elsewhere. Fails the case if anything else was written.
  Dense read() const;

 private:
  struct Span {
    std::byte* begin;
    std::byte* end;
  };

  int lines() const { return row_major_ ? rows_ : columns_; }
  Span stored_span(int line) const;
  std::byte* address(int i, int j) const;
  std::byte poison(const std::byte* at) const;
  void expect_poison_intact() const;

  Precision precision_;
  int rows_;
  int columns_;
  Part part_;
  bool row_major_;
  int ld_;
  Span mapping_{};
  std::byte* data_ = nullptr;
  std::vector<Span> readable_;
};

}  // namespace hoist::test
