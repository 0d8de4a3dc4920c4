#include "gpu/runtime/fresh_pages.hpp"

#include <sys/mman.h>

namespace hoist::gpu {
namespace {

constexpr Index page_bytes = 4 << 10;
constexpr Index huge_page_bytes = 2 << 20;
// In huge pages, the entries of a row that are this far apart fall into a few sets of every cache. R's crossprod, which
// walks along the rows of its result, then takes twice as long.
constexpr Index colliding_pitch = 16 << 10;

std::byte* next_boundary(std::byte* address, Index unit) {
  return address + -reinterpret_cast<std::uintptr_t>(address) % unit;
}

std::byte* end_of(const HostView& v) { return address_of(v, v.rows, v.cols - 1); }

}  // namespace

bool advise_if_fresh(const HostView& v) {
  if (v.bytes() < 2 * huge_page_bytes || v.col_stride > v.rows + v.rows / 8) {
    return false;
  }
  std::byte* begin = next_boundary(address_of(v), page_bytes);
  const Index bytes = (end_of(v) - begin) / page_bytes * page_bytes;
  unsigned char resident = 0;
  if (mincore(next_boundary(begin + bytes / 2, page_bytes), 1, &resident) != 0 || (resident & 1) != 0) return false;
  if (v.col_stride * size_of(v.precision) % colliding_pitch != 0) madvise(begin, bytes, MADV_HUGEPAGE);
  return true;
}

void populate(const HostView& columns) {
  std::byte* begin = next_boundary(address_of(columns), huge_page_bytes);
  if (begin < end_of(columns)) madvise(begin, end_of(columns) - begin, MADV_POPULATE_WRITE);
}

}  // namespace hoist::gpu
