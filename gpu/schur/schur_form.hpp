// What can be done with a matrix in Schur form. A real one has blocks of one or two rows on its diagonal, and those of
// two are in LAPACK's standard form. T is column-major, with zeros below the blocks.
#pragma once

#include "gpu/schur/window.hpp"

namespace hoist::gpu {

// Waits for the main stream. Of a pair, the one with the positive imaginary part comes first.
std::vector<Scalar> read_eigenvalues(Session& session, const DeviceView& t);

// Moves the selected eigenvalues to the top, keeping their order. Both of a pair must be selected, or neither. Declines
// if two blocks are too close to be swapped.
void reorder(Session& session, const fallback::Library& cpu, const SchurPair& pair, std::vector<bool> selected);

// The left or right eigenvectors of a T whose largest entry is about 1, multiplied by Z if that has rows. A pair has
// its real and its imaginary part. The largest entry of each is 1, as trevc makes it.
void find_eigenvectors(Session& session, const SchurPair& pair, const std::vector<Scalar>& values, bool left,
                       const DeviceView& vectors);

// Multiplies row i by 2^(sign exponents[i]), and then normalises as geev does.
void normalise_lengths(Stream& stream, const DeviceView& t, cl::Buffer* exponents, int sign, const DeviceView& vectors);

// The reciprocal condition number of each eigenvalue. Waits for the main stream.
std::vector<double> read_conditions(Session& session, const DeviceView& t, const DeviceView& left,
                                    const DeviceView& right);

// A X + X B = C for A and B in Schur form, and X replaces C. Waits for the main stream, and declines where LAPACK would
// scale X or perturb an eigenvalue.
void solve_sylvester(Session& session, const DeviceView& a, const DeviceView& b, const DeviceView& c);

}  // namespace hoist::gpu
