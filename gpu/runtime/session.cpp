#include "gpu/runtime/session.hpp"

#include "gpu/runtime/fresh_pages.hpp"
#include "gpu/runtime/memory_pool.hpp"
#include "gpu/runtime/transfer_engine.hpp"

namespace hoist::gpu {
namespace {

// Plain values travel as a row of 4-byte entries, which may be cut anywhere.
constexpr Precision word = Precision::s;

template <class Memory>
View<Memory> row_of_words(Memory* memory, std::size_t bytes) {
  const Index count = static_cast<Index>(bytes) / size_of(word);
  return View<Memory>::column_major(memory, word, count, 1, count).transposed();
}

}  // namespace

DeviceView Session::allocate(Precision precision, Index rows, Index cols) {
  cl::Buffer* memory = pool_.acquire(rows * cols * size_of(precision), nullptr);
  return DeviceView::column_major(memory, precision, rows, cols, std::max<Index>(rows, 1));
}

DeviceView Session::mirror(const HostView& host) {
  if (host.by_rows) return mirror(host.transposed()).transposed();
  return allocate(host.precision, host.rows, host.cols).like(host);
}

bool Session::has_room(std::initializer_list<Index> sizes) const {
  Index total = pool_.in_use() + 4 * main.scratch_limit();
  for (const Index bytes : sizes) {
    if (bytes > pool_.largest_allocation()) return false;
    total += MemoryPool::rounded(bytes);
  }
  return total <= pool_.budget();
}

void Session::require_room(std::initializer_list<Index> sizes) const {
  if (!has_room(sizes)) throw OutOfMemory();
}

Upload Session::upload(const HostView& from, const DeviceView& to, const Event& after) {
  return transfers_.upload(from, to, after);
}

Event Session::arrival(const Upload& upload) { return transfers_.await(upload); }

DeviceView Session::bring(const HostView& host) {
  const DeviceView copy = mirror(host);
  main.wait(arrival(upload(host, copy)));
  return copy;
}

void Session::download(const DeviceView& from, const HostView& to, const Event& after, Index* columns_written,
                       ColumnOrder order) {
  transfers_.download(from, to, after, columns_written, order, to.memory == fresh_output_);
}

void Session::expect_fresh(const HostView& output) {
  if (!advise_if_fresh(output.as_stored())) return;
  if (output.by_rows) return transfers_.populate(output.as_stored());  // its first piece already meets most pages
  fresh_output_ = output.memory;
}

void Session::save(const HostView& from, std::byte* image) { transfers_.save(from, image); }

void Session::finish_transfers() { transfers_.finish(); }

void Session::read_bytes(const DeviceView& from, std::span<std::byte> to) {
  DeviceView words = row_of_words(from.memory, to.size());
  words.offset = from.offset * size_of(from.precision) / size_of(word);
  download(words, row_of_words(to.data(), to.size()), main.mark());
  finish_transfers();
}

DeviceView Session::write_bytes(std::span<const std::byte> bytes) {
  return bring(row_of_words(const_cast<std::byte*>(bytes.data()), bytes.size()).transposed());
}

}  // namespace hoist::gpu
