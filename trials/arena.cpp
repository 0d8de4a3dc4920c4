#include "trials/arena.hpp"

#include <unistd.h>

#include <stdexcept>

namespace hoist::trials {

Index physical_memory() { return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE); }

std::byte* Arena::take(double bytes) {
  constexpr auto too_large = "the operands do not fit in this machine's memory";
  bytes_in_use_ += bytes;
  if (bytes_in_use_ > static_cast<double>(physical_memory())) throw std::runtime_error(too_large);
  if (used_ == blocks_.size()) blocks_.emplace_back();
  Block& block = blocks_[used_++];
  if (const Index needed = static_cast<Index>(bytes) + 1; block.bytes < needed) {
    block = {};
    block.memory.reset(std::malloc(needed));
    if (!block.memory) throw std::runtime_error(too_large);
    block.bytes = needed;
  }
  return static_cast<std::byte*>(block.memory.get());
}

void Arena::rewind(Index keep) {
  Index held = 0;
  for (const Block& block : blocks_) held += block.bytes;
  if (held > keep) blocks_.clear();
  used_ = 0;
  bytes_in_use_ = 0;
}

}  // namespace hoist::trials
