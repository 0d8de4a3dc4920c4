#include "gpu/streaming/backup.hpp"

#include <sys/mman.h>

#include "gpu/runtime/errors.hpp"

namespace hoist::gpu {

void Backup::take(Session& session, const HostView& input) {
  input_ = input.by_rows ? input.transposed() : input;
  const auto bytes = static_cast<std::size_t>(std::max<Index>(input.bytes(), 1));
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw OutOfMemory();
  image_.reset(static_cast<std::byte*>(memory), [bytes](std::byte* image) { munmap(image, bytes); });
  madvise(memory, bytes, MADV_HUGEPAGE);  // which halves the time that fresh pages take
  session.save(input_, image_.get());
}

void Backup::restore() const {
  const Index size = size_of(input_.precision);
  for (Index col = 0; col < input_.cols; ++col) {
    const Range rows = input_.stored_rows({col, col + 1});
    std::memcpy(address_of(input_, rows.begin, col), image_.get() + (col * input_.rows + rows.begin) * size,
                rows.size() * size);
  }
}

}  // namespace hoist::gpu
