// LAPACK's balancing B = inverse(D) P' A P D, which isolates eigenvalues and evens out the lengths of rows and columns.
#pragma once

#include "gpu/lapack/permutation.hpp"

namespace hoist::gpu {

// What gebal reports. Indices count from 0.
struct Balancing {
  Range active;  // outside this, B is triangular
  // For an active index the power of two in D, and for another the index that it was swapped with.
  std::vector<double> factors;
};

class Balance {
 public:
  // `a` is a copy of `host`, and B goes to `balanced`. Waits for the main stream.
  Balance(Session& session, const HostView& host, const DeviceView& a, bool permutes, bool scales,
          const DeviceView& balanced);

  const Balancing& balancing() const { return balancing_; }
  // The 32-bit exponents of D.
  cl::Buffer* exponents() const { return exponents_.memory; }
  // C = P C
  void permute_back(const DeviceView& c) const { permutation_.undo(c); }

 private:
  void isolate(const HostView& host, const DeviceView& a);
  void scale(const DeviceView& balanced);

  Session& session_;
  Balancing balancing_;
  Permutation permutation_;
  DeviceView exponents_;
};

}  // namespace hoist::gpu
