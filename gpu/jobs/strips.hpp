// Columns that do not depend on each other flow through the device in strips: while one is computed, the next goes up
// and the last comes down. Strips alternate between the streams, so that one fills the gaps that the other leaves.
#pragma once

#include <functional>
#include <vector>

#include "gpu/runtime/session.hpp"

namespace hoist::gpu {

// A matrix of the caller's and its place on the device.
struct HostAndDevice {
  HostView host;
  DeviceView device;
};

HostAndDevice with_device_copy(Session& session, const HostView& host);

// Where rows are contiguous, a strip takes its width in adjacent entries from each row, and short runs copy slowly.
inline Index narrowest_strip(const HostView& matrix) { return matrix.by_rows ? efficient_run(matrix.precision) : 1; }
// The width that cuts a matrix into about `count` strips, unless these would be too small to be worth their launches.
Index strip_width(const HostView& matrix, Index count);
// Strips of this width. A sliver at the end joins the one before it, since it would cost as much as a whole one.
std::vector<Range> cut_into_strips(Index columns, Index width);
// Those for the right-hand sides of a solve.
std::vector<Range> solve_strips(const HostView& b);

class Strips {
 public:
  // Asks for the uploads, behind any that were asked for before.
  Strips(Session& session, std::span<const Range> strips, const std::vector<HostAndDevice>& inputs);

  // Computes each strip, after the main stream's work so far, and downloads it from `output`.
  void run(const std::function<void(Stream&, Range)>& compute, const HostAndDevice& output, Index* columns_written,
           ColumnOrder order = ColumnOrder::first_to_last);

 private:
  Session& session_;
  std::vector<std::pair<Range, Upload>> strips_;
};

// B = transform(B), for a transform that treats each column by itself.
void transform_columns(Session& session, const HostView& b,
                       const std::function<void(Stream&, const DeviceView&)>& transform, Index* columns_written);

}  // namespace hoist::gpu
