#pragma once

#include <cstdlib>
#include <memory>
#include <vector>

#include "trials/parallel.hpp"

namespace hoist::trials {

Index physical_memory();

// Blocks from malloc that one trial leaves to the next, because faulting pages in costs more than many calls do.
class Arena {
 public:
  // Throws if the blocks in use would not fit in the machine's memory.
  std::byte* take(double bytes);
  // Ends the use of all blocks, and frees them if they hold more than `keep` bytes.
  void rewind(Index keep);

 private:
  struct Block {
    std::unique_ptr<void, decltype(&std::free)> memory{nullptr, std::free};
    Index bytes = 0;
  };

  std::vector<Block> blocks_;
  std::size_t used_ = 0;
  double bytes_in_use_ = 0;
};

}  // namespace hoist::trials
