// A = Q R by Householder reflectors, in LAPACK's format. LQ is the same on the adjoint view.
#pragma once

#include "gpu/lapack/factorization.hpp"

namespace hoist::gpu {

// Q = H(0) H(1) ..., from the vectors below the diagonal of a matrix and a column of tau.
// Each block of them is applied through a small triangle S (kernels/qr.cl), held until the job ends.
class Reflectors {
 public:
  // S is left to be filled in. Its blocks are as wide as a factorisation's, unless a width is given.
  Reflectors(Session& session, const DeviceView& vectors, const DeviceView& tau, Index width = 0);
  // With S worked out on the main stream.
  static Reflectors prepared(Session& session, const DeviceView& vectors, const DeviceView& tau);

  void prepare(Stream& stream, Range block) const;

  // C = Q C, or Q' C, for the Q of these whole blocks or of all.
  void apply(Stream& stream, Range blocks, bool adjoint, const DeviceView& c) const;
  void apply(Stream& stream, bool adjoint, const DeviceView& c) const { apply(stream, {0, v_.cols}, adjoint, c); }

  // The first columns of Q, at least as many as there are reflectors, into other memory than the vectors'.
  void form(Stream& stream, const DeviceView& q) const;

  const DeviceView& tau() const { return tau_; }
  DeviceView vectors(Range block) const { return v_.block({block.begin, v_.rows}, block); }
  DeviceView triangle(Range block) const { return s_.block({0, block.size()}, block).triangle(Part::upper); }

 private:
  DeviceView v_;
  DeviceView tau_;
  DeviceView s_;
};

class Qr : public Factorization {
 public:
  // With a `width`, the blocks are that wide, and no Schedule can run it.
  Qr(Session& session, const DeviceView& a, Index width = 0);

  const Reflectors& q() const { return q_; }

  void factor_block(Stream& stream, Range block) override;
  void apply(Stream& stream, Range factored, Range columns) override;
  Index units_needed(const Stream& stream, Range block) const override;

 private:
  Reflectors q_;
};

}  // namespace hoist::gpu
