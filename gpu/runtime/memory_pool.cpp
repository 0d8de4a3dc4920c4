#include "gpu/runtime/memory_pool.hpp"

#include <bit>

#include "gpu/runtime/errors.hpp"
#include "gpu/runtime/stream.hpp"

namespace hoist::gpu {
namespace {

constexpr Index smallest_block = 4 << 10;
// Beyond what the last job needed, this much stays cached for a program that alternates between calls.
constexpr Index spare_bytes = Index{2} << 30;

}  // namespace

Index JobMemory::rounded(Index bytes) {
  const auto power = static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(bytes)));
  return round_up(std::max<Index>(bytes, 1), std::max(power / 8, smallest_block));
}

JobMemory::JobMemory(MemoryPool& pool, Index budget) : pool_(pool), budget_(budget) { pool_.shrink_to(budget); }

void JobMemory::release_all() {
  for (MemoryPool::Block& block : pool_.blocks_) {
    block.taken = false;
    block.stream = nullptr;
  }
  in_use_ = 0;
  pool_.shrink_to(2 * peak_ + spare_bytes);
}

cl::Buffer* JobMemory::acquire(Index bytes, Stream* stream) {
  if (bytes > pool_.largest_) throw OutOfMemory();
  const Index size = std::min(rounded(bytes), pool_.largest_);
  if (in_use_ + size > budget_) throw OutOfMemory();
  peak_ = std::max(peak_, in_use_ + size);

  // The most recent first: it is this stream's own, if there is one.
  const auto reusable = std::find_if(pool_.blocks_.rbegin(), pool_.blocks_.rend(), [&](const MemoryPool::Block& block) {
    return !block.taken && block.bytes == size && (block.stream == nullptr || block.stream == stream);
  });
  if (reusable != pool_.blocks_.rend()) {
    pool_.blocks_.splice(pool_.blocks_.end(), pool_.blocks_, std::prev(reusable.base()));
  } else {
    pool_.shrink_to(budget_ - size);
    pool_.blocks_.push_back({cl::Buffer(pool_.context_, CL_MEM_READ_WRITE, size), size});
    pool_.held_ += size;
  }
  MemoryPool::Block& block = pool_.blocks_.back();
  block.taken = true;
  block.stream = stream;
  in_use_ += size;
  return &block.buffer;
}

void JobMemory::release(const cl::Buffer* buffer) {
  MemoryPool::Block& block = *std::find_if(pool_.blocks_.rbegin(), pool_.blocks_.rend(),
                                           [&](const MemoryPool::Block& b) { return &b.buffer == buffer; });
  block.taken = false;
  in_use_ -= block.bytes;
}

void MemoryPool::shrink_to(Index bytes) {
  for (auto block = blocks_.begin(); block != blocks_.end() && held_ > bytes;) {
    if (block->taken) {
      ++block;
      continue;
    }
    if (block->stream != nullptr) block->stream->finish();  // or the driver would keep the memory past the budget
    held_ -= block->bytes;
    block = blocks_.erase(block);
  }
}

}  // namespace hoist::gpu
