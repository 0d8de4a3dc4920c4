#include "gpu/runtime/copier.hpp"

#include <emmintrin.h>

#include <system_error>

#include "gpu/runtime/backoff.hpp"

namespace hoist::gpu {
namespace {

constexpr Index slice_bytes = 128 << 10;
constexpr Index cache_line = 64;
constexpr Index prefetch_distance = 2048;

// Stores that bypass the cache spare the memory bus a read of every line that they overwrite.
// `next` is the run that will be copied after this one: the processor cannot foresee that jump.
void stream_copy(std::byte* to, const std::byte* from, Index bytes, const std::byte* next) {
  const Index head = std::min(bytes, static_cast<Index>(-reinterpret_cast<std::uintptr_t>(to) % cache_line));
  const Index ahead = std::min(bytes, prefetch_distance);
  std::memcpy(to, from, head);
  Index done = head;
  for (; done + cache_line <= bytes; done += cache_line) {
    _mm_prefetch(done + ahead < bytes ? from + done + ahead : next + (done + ahead - bytes), _MM_HINT_T1);
#pragma GCC unroll 4
    for (Index at = done; at < done + cache_line; at += sizeof(__m128i)) {
      _mm_stream_si128(reinterpret_cast<__m128i*>(to + at),
                       _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + at)));
    }
  }
  std::memcpy(to + done, from + done, bytes - done);
}

void copy_stored(const HostView& view, std::byte* image, Index pitch, Copier::Direction direction) {
  const Index size = size_of(view.precision);
  const bool one_run = view.part == Part::all && view.col_stride == view.rows && pitch == view.rows * size;
  for (Index col = 0; col < (one_run ? 1 : view.cols); ++col) {
    const Range rows = view.stored_rows({col, col + 1});
    const Index bytes = one_run ? view.bytes() : rows.size() * size;
    std::byte* theirs = address_of(view, rows.begin, col);
    std::byte* ours = image + col * pitch + rows.begin * size;
    if (direction == Copier::Direction::from_caller) {
      stream_copy(ours, theirs, bytes, theirs + view.col_stride * size);
    } else {
      stream_copy(theirs, ours, bytes, ours + pitch);
    }
  }
  _mm_sfence();
}

}  // namespace

Copier::Copier(int workers) {
  try {
    for (int i = 0; i < workers; ++i) workers_.emplace_back([this] { work(); });
  } catch (const std::system_error&) {
    // At the limit on threads: those that did start, and those that help, do the work.
  }
}

Copier::~Copier() {
  closing_ = true;
  rouse();
  for (std::thread& worker : workers_) worker.join();
}

void Copier::submit(const HostView& view, std::byte* image, Direction direction, std::atomic<int>& pending) {
  const Index size = size_of(view.precision);
  const Index pitch = view.rows * size;
  {
    const std::lock_guard lock(mutex_);
    const std::size_t before = slices_.size();
    try {
      for_each_block(view, slice_bytes, [&](Range rows, Range cols) {
        slices_.push_back(
            {view.block(rows, cols), image + cols.begin * pitch + rows.begin * size, pitch, direction, &pending});
      });
    } catch (...) {  // all or nothing: half a piece must never reach the caller
      slices_.resize(before);
      throw;
    }
    const auto added = static_cast<int>(slices_.size() - before);
    pending += added;
    unfinished_ += added;
    waiting_ += added;
  }
  if (view.bytes() > slice_bytes) rouse();
}

bool Copier::help() {
  // Sleeping on the lock would cost more than a slice takes.
  std::unique_lock lock(mutex_, std::defer_lock);
  do {
    if (waiting_.load(std::memory_order_relaxed) == 0) return false;
    _mm_pause();
  } while (!lock.try_lock());
  if (slices_.empty()) return false;
  const Slice slice = slices_.front();
  slices_.pop_front();
  --waiting_;
  lock.unlock();

  copy_stored(slice.view, slice.image, slice.pitch, slice.direction);
  --*slice.pending;
  --unfinished_;
  return true;
}

void Copier::finish() {
  while (unfinished_ > 0) {
    if (!help()) std::this_thread::yield();
  }
}

void Copier::rouse() {
  {
    const std::lock_guard lock(sleep_mutex_);
    ++wake_count_;
  }
  wake_.notify_all();
}

void Copier::work() {
  for (Backoff backoff; !closing_;) {
    if (help()) {
      backoff.reset();
    } else if (!backoff.tired()) {
      backoff.pause();
    } else {
      std::unique_lock lock(sleep_mutex_);
      wake_.wait(lock, [&, seen = wake_count_] { return wake_count_ != seen || waiting_ > 0 || closing_; });
      backoff.reset();
    }
  }
}

}  // namespace hoist::gpu
