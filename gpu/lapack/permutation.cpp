#include "gpu/lapack/permutation.hpp"

#include "gpu/blas/elementwise.hpp"

namespace hoist::gpu {

Permutation::Permutation(Session& session, std::vector<std::int32_t> order)
    : session_(&session), order_(std::move(order)), indices_(session.write(std::span(order_))) {}

void Permutation::apply(const DeviceView& c) const {
  if (order_.empty() || c.empty()) return;
  Stream& stream = session_->main;
  for_each_range({0, c.cols}, std::max<Index>(stream.scratch_limit() / c.col_block({0, 1}).bytes(), 1),
                 [&](Range some) {
                   const Scratch before(stream, c.precision, c.rows, some.size());
                   copy(stream, c.col_block(some), before);
                   gather(stream, 1, before, indices(), nullptr, c.col_block(some));
                 });
}

Permutation Permutation::inverse() const {
  if (order_.empty()) return {};
  std::vector<std::int32_t> inverse(order_.size());
  for (std::size_t i = 0; i < order_.size(); ++i) inverse[order_[i]] = static_cast<std::int32_t>(i);
  return {*session_, std::move(inverse)};
}

}  // namespace hoist::gpu
