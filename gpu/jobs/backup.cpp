#include "gpu/jobs/backup.hpp"

#include <sys/mman.h>

#include "gpu/runtime/errors.hpp"

namespace hoist::gpu {

void Backup::take(Session& session, const HostView& input) {
  input_ = input.as_stored();
  const auto bytes = static_cast<std::size_t>(std::max<Index>(input.bytes(), 1));
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw OutOfMemory();
  image_.reset(static_cast<std::byte*>(memory), [bytes](std::byte* image) { munmap(image, bytes); });
  madvise(memory, bytes, MADV_HUGEPAGE);  // which halves the time that fresh pages take
  session.save(input_, image_.get());
}

void Backup::restore() const {
  const auto image = HostView::column_major(image_.get(), input_.precision, input_.rows, input_.cols, input_.rows);
  copy_stored(image.like(input_), input_);
}

}  // namespace hoist::gpu
