#include "gpu/jobs/backup.hpp"

#include <sys/mman.h>

#include "gpu/runtime/errors.hpp"

namespace hoist::gpu {

void Backup::take(Session& session, const HostView& input) {
  if (input.empty()) return;
  const auto bytes = static_cast<std::size_t>(input.bytes());
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw OutOfMemory();
  const Copy copy{input.as_stored(),
                  {static_cast<std::byte*>(memory), [bytes](std::byte* image) { munmap(image, bytes); }}};
  madvise(memory, bytes, MADV_HUGEPAGE);  // which halves the time that fresh pages take
  session.save(copy.input, copy.image.get());
  copies_.push_back(copy);
}

void Backup::restore() const {
  for (const auto& [input, image] : copies_) {
    copy_stored(HostView::column_major(image.get(), input.precision, input.rows, input.cols, input.rows).like(input),
                input);
  }
}

void replace(Session& session, std::initializer_list<HostAndDevice> outputs, Overwrite* progress) {
  const Event done = session.main.mark();
  for (const HostAndDevice& output : outputs) progress->backup.take(session, output.host);
  for (const auto& [host, device] : outputs) {
    if (!host.empty()) session.download(device, host, done, &progress->columns);
  }
}

}  // namespace hoist::gpu
