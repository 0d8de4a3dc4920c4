// What LU, Cholesky and QR share: blocks of columns, each factored and then applied to those on its right.
#pragma once

#include <functional>

#include "gpu/runtime/session.hpp"

namespace hoist::gpu {

class Factorization {
 public:
  explicit Factorization(const DeviceView& a) : a_(a) {}
  virtual ~Factorization() = default;

  // Factors a block of columns to which all earlier ones have been applied.
  virtual void factor_block(Stream& stream, Range block) = 0;
  // Applies one or more whole blocks that are factored to columns further right.
  virtual void apply(Stream& stream, Range factored, Range columns) = 0;
  // What a factored block does to the columns on its left.
  virtual void update_left(Stream&, Range) {}
  // The compute units that factor_block keeps busy.
  virtual Index units_needed(const Stream& stream, Range block) const = 0;

  const DeviceView& matrix() const { return a_; }
  Index steps() const { return std::min(a_.rows, a_.cols); }

 protected:
  DeviceView a_;
};

// Columns in a block, for a matrix with this many steps.
Index block_width(const Stream& stream, Precision precision, Index steps);

// Told of columns that are final, apart from what `update_left` does to them, once the event has passed.
using OnFinal = std::function<void(Range, const Event&)>;

// Factors a matrix slab by slab, so that work can begin before its last columns are there.
class Schedule {
 public:
  Schedule(Session& session, Factorization& factorization, OnFinal on_final);

  // Slabs begin at multiples of this.
  Index width() const { return width_; }
  // Brings a slab of columns up to date with those before it, and factors it.
  void add_slab(Range slab);

 private:
  void report(Range columns);
  void advance(Range block, Range next, Index end);
  void apply(Stream& stream, Range block, Range columns);

  Session& session_;
  Factorization& f_;
  OnFinal on_final_;
  Index width_;
};

// Factors a matrix that is on the device, after the main stream's work so far and before its next.
void factor(Session& session, Factorization& factorization);

// Runs a kernel of kernels/panel.cl: in one launch if its groups can wait for each other, else in one for each step.
// `launch` gets the grid and the kernel's STEPS.
using PanelLaunch = std::function<void(Grid, Index first_step, Index last_step, Index first_stamp, ControlWords)>;
void launch_panel(Stream& stream, const DeviceView& panel, Index rows_per_block, const PanelLaunch& launch);

}  // namespace hoist::gpu
