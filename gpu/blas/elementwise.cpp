#include "gpu/blas/elementwise.hpp"

namespace hoist::gpu {
namespace {

Grid one_item_an_entry(const Stream& stream, const DeviceView& c) {
  return {ceil_div(c.rows * c.cols, stream.tuning(c.precision).group_size)};
}

}  // namespace

void combine(Stream& stream, Scalar alpha, const DeviceView& first, Index terms, Index stride, Scalar beta,
             const DeviceView& c) {
  if (c.by_rows) return combine(stream, alpha, first.transposed(), terms, stride, beta, c.transposed());
  stream.launch({"elementwise", "combine"}, c.precision, one_item_an_entry(stream, c),
                {alpha, first, terms, stride, beta, c});
}

void gather(Stream& stream, Scalar alpha, const DeviceView& a, cl::Buffer* rows, cl::Buffer* cols,
            const DeviceView& c) {
  if (c.by_rows) return gather(stream, alpha, a.transposed(), cols, rows, c.transposed());
  stream.launch({"elementwise", "gather"}, c.precision, one_item_an_entry(stream, c),
                {alpha, a, rows != nullptr, rows != nullptr ? rows : a.memory, cols != nullptr,
                 cols != nullptr ? cols : a.memory, c});
}

void fill(Stream& stream, Scalar off_diagonal, Scalar diagonal, const DeviceView& c) {
  if (c.by_rows) return fill(stream, off_diagonal, diagonal, c.transposed());
  stream.launch({"elementwise", "fill"}, c.precision, one_item_an_entry(stream, c), {off_diagonal, diagonal, c});
}

}  // namespace hoist::gpu
