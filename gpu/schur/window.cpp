#include "gpu/schur/window.hpp"

#include "gpu/blas/elementwise.hpp"
#include "gpu/blas/multiply.hpp"

namespace hoist::gpu {
namespace {

// C = C U
void transform(Stream& stream, const DeviceView& c, const DeviceView& u) {
  if (c.empty()) return;
  const Scratch before(stream, c.precision, c.as_stored().rows, c.as_stored().cols);
  copy(stream, c.as_stored(), before);
  multiply(stream, 1, c.by_rows ? before.transposed() : DeviceView(before), u, 0, c);
}

}  // namespace

HostMatrix::HostMatrix(Precision type, Index row_count, Index col_count)
    : HostView(column_major(nullptr, type, row_count, col_count, std::max<Index>(row_count, 1))),
      lines_(bytes() / sizeof(Line) + 1) {
  memory = lines_.front().bytes.data();
}

Window::Window(Session& session, Precision precision, Index size, Index notes)
    : session_(session),
      size_(size),
      notes_(notes),
      host_(precision, size, 2 * size + notes),
      device_(session.allocate_like(host_)) {
  fill(session.main, 0, 0, device_);
}

void Window::fetch(const DeviceView& t, Range range, const std::function<void()>& meanwhile) {
  range_ = range;
  origin_ = range.begin;
  copy(session_.main, t.block(range), block_in(device_));
  const Range wanted{0, size_ + notes_};
  session_.download(device_.col_block(wanted), host_.col_block(wanted), session_.main.mark());
  try {
    meanwhile();
    session_.main.mark();  // which flushes the queue
  } catch (...) {
    session_.finish_transfers();  // or the download would outlive its memory
    throw;
  }
  session_.finish_transfers();
  for (Index j = 0; j < range.size(); ++j) {
    for (Index i = 0; i < range.size(); ++i) store_scalar(t.precision, i == j ? 1 : 0, address_of(u(), i, j));
  }
}

void Window::commit(const SchurPair& pair, Index top, bool whole) {
  Stream& stream = session_.main;
  const DeviceView& t = pair.t;
  const DeviceView u = u_in(device_);
  session_.await(stream, session_.upload(host_, device_));
  copy(stream, block_in(device_), t.block(range_));
  // These rows have a product of their own, so that their bits do not depend on `whole`.
  transform(stream, t.block({top, range_.begin}, range_), u);
  if (!whole) return;
  transform(stream, t.block({0, top}, range_), u);
  transform(stream, t.block(range_, {range_.end, t.cols}).adjoint(), u);
  transform(stream, pair.z.col_block(range_), u);
}

}  // namespace hoist::gpu
