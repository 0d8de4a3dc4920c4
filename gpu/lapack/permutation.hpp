#pragma once

#include <vector>

#include "gpu/runtime/session.hpp"

namespace hoist::gpu {

// Entry i of a reordered vector is entry order[i] of the original.
class Permutation {
 public:
  Permutation() = default;  // changes nothing
  Permutation(Session& session, std::vector<std::int32_t> order);

  cl::Buffer* indices() const { return indices_.memory; }
  Permutation inverse() const;
  // These reorder the rows of a matrix in place.
  void apply(const DeviceView& c) const;
  void undo(const DeviceView& c) const { inverse().apply(c); }

 private:
  Session* session_ = nullptr;
  std::vector<std::int32_t> order_;
  DeviceView indices_;
};

}  // namespace hoist::gpu
