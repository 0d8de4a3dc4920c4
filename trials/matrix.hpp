// Host matrices whose precision is a run-time value, so that each routine is described and compiled once.
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>

#include "trials/parallel.hpp"

namespace hoist::trials {

// How a matrix is generated. None of these needs more than one pass over it.
enum class Fill {
  random,      // uniform in (-1, 1)
  hermitian,   // the same with a real diagonal
  dominant,    // a diagonal that outweighs the rest: the matrix and its triangles, unit or not, are well conditioned
  definite,    // the same with a positive diagonal
  unbalanced,  // random, with every third row smaller and that column larger
  hessenberg,  // like what a random matrix is reduced to
  triangular,  // the upper triangle of `dominant`
  schur,       // a Schur form with the diagonal of `dominant`, and mostly pairs if real
  zero,
};

// The entries (i, j) with first <= j - i <= last.
struct Band {
  static constexpr Index unbounded = Index{1} << 40;
  Index first = -unbounded;
  Index last = unbounded;

  static Band none() { return {unbounded, unbounded}; }
  static Band triangle(char uplo, bool strict = false) {
    return uplo == 'U' ? Band{strict ? 1 : 0, unbounded} : Band{-unbounded, strict ? -1 : 0};
  }
};

// A column-major matrix in memory that it does not own.
struct Matrix {
  Precision precision = Precision::d;
  Index rows = 0;
  Index cols = 0;
  Index ld = 1;
  std::byte* data = nullptr;
  Fill fill = Fill::random;
  std::uint64_t seed = 0;

  Index bytes() const { return ld * cols * size_of(precision); }
  Matrix corner(Index first_rows, Index first_cols) const {
    return {precision, first_rows, first_cols, ld, data, fill, seed};
  }
  Scalar at(Index i, Index j = 0) const;
  void set(Index i, Index j, Scalar value) const;

  // Writes the same entries every time, padding included.
  void generate() const;
  // A hash of the padding and of the entries outside the band.
  std::uint64_t hash_outside(Band band) const;
};

// The index-th number of a seeded sequence, uniform in (-1, 1).
double uniform(std::uint64_t seed, Index index);

inline Scalar Matrix::at(Index i, Index j) const {
  const auto load = [&](const auto* parts) {
    const Index entry = i + j * ld;
    return is_complex(precision) ? Scalar(parts[2 * entry], parts[2 * entry + 1]) : Scalar(parts[entry]);
  };
  return is_double(precision) ? load(reinterpret_cast<double*>(data)) : load(reinterpret_cast<float*>(data));
}

}  // namespace hoist::trials
