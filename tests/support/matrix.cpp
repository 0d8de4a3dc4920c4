#include "tests/support/matrix.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>

#include "tests/support/test.hpp"

namespace hoist::test {
namespace {

const std::size_t page = sysconf(_SC_PAGESIZE);

std::byte* page_start(std::byte* at) { return at - reinterpret_cast<std::uintptr_t>(at) % page; }

}  // namespace

Matrix::Matrix(Precision p, const Dense& values, Part part, Layout layout)
    : precision_(p), rows_(values.rows()), columns_(values.columns()), part_(part), row_major_(layout.row_major) {
  const int length = row_major_ ? columns_ : rows_;
  ld_ = std::max(length, 1) + layout.padding;
  const std::size_t elements = static_cast<std::size_t>(ld_) * std::max(lines() - 1, 0) + length;
  const std::size_t bytes = elements * p.bytes() + layout.slack + (layout.fenced ? 0 : page);
  const std::size_t mapped = (bytes / page + 3) * page;
  void* start = mmap(nullptr, mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  CHECK(start != MAP_FAILED, "cannot map %zu bytes", mapped);
  mapping_ = {static_cast<std::byte*>(start), static_cast<std::byte*>(start) + mapped};
  data_ = mapping_.end - page - bytes;

  if (!layout.fenced) readable_.push_back(mapping_);
  for (int line = 0; layout.fenced && line < lines(); ++line) {
    const Span stored = stored_span(line);
    if (stored.begin == stored.end) continue;
    const Span pages{page_start(stored.begin), page_start(stored.end + page - 1)};
    if (readable_.empty() || readable_.back().end < pages.begin) readable_.push_back(pages);
    readable_.back().end = pages.end;
  }
  for (const Span& span : readable_) {
    CHECK(mprotect(span.begin, span.end - span.begin, PROT_READ | PROT_WRITE) == 0, "cannot open an operand's pages");
    std::byte* const first_page_end = span.begin + page;
    for (std::byte* at = span.begin; at != first_page_end; ++at) *at = poison(at);
    for (std::byte* at = first_page_end; at != span.end; at += page) std::copy(span.begin, first_page_end, at);
  }
  for (int j = 0; j < columns_; ++j) {
    const auto [first, end] = rows_in(part_, j, rows_);
    for (int i = first; i < end; ++i) p.store(address(i, j), values(i, j));
  }
}

Matrix::~Matrix() { munmap(mapping_.begin, mapping_.end - mapping_.begin); }

void Matrix::freeze() const {
  for (const Span& span : readable_) mprotect(span.begin, span.end - span.begin, PROT_READ);
}

void Matrix::hide() const { mprotect(mapping_.begin, mapping_.end - mapping_.begin, PROT_NONE); }

Dense Matrix::read() const {
  expect_poison_intact();
  Dense values(rows_, columns_);
  for (int j = 0; j < columns_; ++j) {
    const auto [first, end] = rows_in(part_, j, rows_);
    for (int i = first; i < end; ++i) values(i, j) = precision_.load(address(i, j));
  }
  return values;
}

Matrix::Span Matrix::stored_span(int line) const {
  const auto [first, end] = row_major_ ? rows_in(transposed(part_), line, columns_) : rows_in(part_, line, rows_);
  return row_major_ ? Span{address(line, first), address(line, end)} : Span{address(first, line), address(end, line)};
}

std::byte* Matrix::address(int i, int j) const {
  const std::size_t ld = ld_;
  return data_ + (row_major_ ? j + i * ld : i + j * ld) * precision_.bytes();
}

// Arithmetic quiets a signalling NaN, so even an update that only propagates it changes its bits.
std::byte Matrix::poison(const std::byte* at) const {
  const std::uint64_t pattern = precision_.is_single() ? 0x7fa0dead7fa0dead : 0x7ff40000deaddead;
  return static_cast<std::byte>(pattern >> (8 * ((at - data_) & 7)));
}

void Matrix::expect_poison_intact() const {
  int line = 0;
  for (const Span& span : readable_) {
    for (std::byte* at = span.begin; at != span.end;) {
      const Span stored = line < lines() ? stored_span(line) : Span{mapping_.end, mapping_.end};
      for (; at < std::min(stored.begin, span.end); ++at) {
        CHECK(*at == poison(at), "byte %td of a %d x %d operand (ld %d) is not the routine's to write", at - data_,
              rows_, columns_, ld_);
      }
      if (at == span.end) break;
      at = std::max(at, stored.end);
      ++line;
    }
  }
}

}  // namespace hoist::test
