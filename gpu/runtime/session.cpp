#include "gpu/runtime/session.hpp"

#include "gpu/runtime/fresh_pages.hpp"
#include "gpu/runtime/job_resources.hpp"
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
  cl::Buffer* memory = job_.memory.acquire(rows * cols * size_of(precision), nullptr);
  return DeviceView::column_major(memory, precision, rows, cols, std::max<Index>(rows, 1));
}

DeviceView Session::allocate_like(const HostView& host) {
  if (host.by_rows) return allocate_like(host.transposed()).transposed();
  return allocate(host.precision, host.rows, host.cols).like(host);
}

bool Session::has_room(std::initializer_list<Index> sizes) const {
  Index total = job_.memory.in_use() + 4 * main.scratch_limit();
  for (const Index bytes : sizes) {
    if (bytes > job_.memory.largest_allocation()) return false;
    total += JobMemory::rounded(bytes);
  }
  return total <= job_.memory.budget();
}

void Session::require_room(std::initializer_list<Index> sizes) const {
  if (!has_room(sizes)) throw OutOfMemory();
}

void Session::refuse_non_finite() { job_.scans_uploads = true; }

Upload Session::upload(const HostView& from, const DeviceView& to, const Event& after) {
  Upload upload = transfers_.upload(from, to, after);
  if (upload && job_.scans_uploads) unchecked_.emplace_back(upload, to.like(from).as_stored());
  return upload;
}

void Session::await(Stream& stream, const Upload& upload) {
  stream.wait(transfers_.await(upload));
  const auto last = std::ranges::find(unchecked_, upload, &decltype(unchecked_)::value_type::first);
  if (last == unchecked_.end()) return;
  for (const auto& [earlier, view] : std::span(unchecked_.begin(), last + 1)) {
    const Index groups = std::min(ceil_div(view.rows, 4096) * view.cols, 8 * job_.device.compute_units);
    stream.launch({"elementwise", "abort_if_non_finite"}, view.precision, {groups}, {view, ControlWords{}});
  }
  unchecked_.erase(unchecked_.begin(), last + 1);
}

DeviceView Session::bring(const HostView& host) {
  const DeviceView copy = allocate_like(host);
  await(main, upload(host, copy));
  return copy;
}

void Session::download(const DeviceView& from, const HostView& to, const Event& after, Index* columns_written,
                       ColumnOrder order) {
  transfers_.download(job_.control, from, to, after, columns_written, order, to.memory == fresh_output_);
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
  const HostView words = row_of_words(const_cast<std::byte*>(bytes.data()), bytes.size()).transposed();
  const DeviceView copy = allocate_like(words);
  await(main, transfers_.upload(words, copy, nullptr));  // past upload(), which would take the words for floats
  return copy;
}

}  // namespace hoist::gpu
