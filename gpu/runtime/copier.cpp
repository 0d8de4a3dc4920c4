#include "gpu/runtime/copier.hpp"

#include <system_error>

#include "base/cores.hpp"
#include "base/processor.hpp"
#include "gpu/runtime/backoff.hpp"
#include "gpu/runtime/fresh_pages.hpp"

namespace hoist::gpu {
namespace {

constexpr Index slice_bytes = 128 << 10;
constexpr Index populated_slice_bytes = 4 << 20;
constexpr std::chrono::microseconds time_between_calls(150);  // in a loop that does nothing else

// From this many threads on, the memory bus is the limit and not the cores. Ordinary stores then win: they leave an
// image in the shared cache, where the device reads it.
constexpr int threads_that_fill_the_bus = 10;

// Stores that bypass the cache spare each core a read of every line that it overwrites.
void stream_copy(std::byte* to, const std::byte* from, Index bytes) {
  const Index head = std::min(bytes, static_cast<Index>(-reinterpret_cast<std::uintptr_t>(to) % cache_line));
  std::memcpy(to, from, head);
  Index done = head;
  for (; done + cache_line <= bytes; done += cache_line) stream_line(to + done, from + done);
  std::memcpy(to + done, from + done, bytes - done);
}

// The processor cannot foresee the jump to the next column, whose page it may also have to look up.
void prefetch_run(const std::byte* run, Index bytes) {
  for (Index at = 0; at < std::min(bytes, 4 * cache_line); at += cache_line) __builtin_prefetch(run + at, 0, 2);
  __builtin_prefetch(run + bytes - 1, 0, 2);
}

void copy_slice(const HostView& view, std::byte* image, Index pitch, Copier::Chore chore, bool cached_image) {
  const Index size = size_of(view.precision);
  const bool one_run = view.part == Part::all && view.col_stride == view.rows && pitch == view.rows * size;
  for (Index col = 0; col < (one_run ? 1 : view.cols); ++col) {
    const Range rows = view.stored_rows({col, col + 1});
    const Index bytes = one_run ? view.bytes() : rows.size() * size;
    std::byte* theirs = address_of(view, rows.begin, col);
    std::byte* ours = image + col * pitch + rows.begin * size;
    if (chore == Copier::Chore::to_caller) {
      prefetch_run(theirs + view.col_stride * size, 1);
      prefetch_run(theirs + view.col_stride * size + bytes, 1);
      stream_copy(theirs, ours, bytes);
      continue;
    }
    prefetch_run(theirs + view.col_stride * size, bytes);
    if (cached_image) {
      std::memcpy(ours, theirs, bytes);
    } else {
      stream_copy(ours, theirs, bytes);
    }
  }
  finish_streaming();
}

}  // namespace

Blocks::Blocks(const HostView& view, Index bytes) : rows_(view.rows), cols_(view.cols) {
  const Index entries = bytes / size_of(view.precision);
  height_ = ceil_div(rows_, ceil_div(rows_, entries));
  width_ = std::max<Index>(entries / rows_, 1);
  per_column_ = ceil_div(rows_, height_);
}

Copier::Copier(int threads) : threads_(threads) {
  try {
    for (int i = 0; i < threads - 2; ++i) workers_.emplace_back([this, i] { work(i); });
  } catch (const std::system_error&) {
    // At the limit on threads: those that did start, and those that help, do the work.
  }
}

Copier::~Copier() {
  closing_ = true;
  workers_bell_.notify();
  for (std::thread& worker : workers_) worker.join();
}

void Copier::submit(Backlog& backlog, Task& task, const HostView& view, std::byte* image, Chore chore) {
  if (view.empty()) return;
  task.view_ = view;
  task.image_ = image;
  task.chore_ = chore;
  const bool brief = chore != Chore::populate;
  task.slices_ = Blocks(view, std::max(brief ? slice_bytes : populated_slice_bytes, view.bytes() / 512));
  task.pending_ = task.slices_.count();
  task.backlog_ = &backlog;
  backlog += task.slices_.count();
  const std::lock_guard lock(submitting_);
  task.first_ticket_ = issued_;
  const Index end = task.first_ticket_ + task.slices_.count();
  while (end - taken_ > std::ssize(tickets_)) help();
  for (Index ticket = task.first_ticket_; ticket < end; ++ticket) {
    Ticket& place = tickets_[ticket % tickets_.size()];
    place.owner.store(&task, std::memory_order_relaxed);
    place.brief.store(brief, std::memory_order_relaxed);
  }
  issued_ = end;
  if (view.bytes() <= slice_bytes) return;
  resting_ = false;
  guests_bell_.notify();
  if (guests_ < std::ssize(workers_)) workers_bell_.notify();
}

bool Copier::take_slice(bool only_brief) {
  Index ticket = taken_;
  Task* task = nullptr;
  do {
    if (ticket >= issued_) return false;
    const Ticket& place = tickets_[ticket % tickets_.size()];  // once taken, it may be reused
    if (only_brief && !place.brief.load(std::memory_order_relaxed)) return false;
    task = place.owner.load(std::memory_order_relaxed);
  } while (!taken_.compare_exchange_weak(ticket, ticket + 1));

  const Range rows = task->slices_.rows(ticket - task->first_ticket_);
  const Range cols = task->slices_.cols(ticket - task->first_ticket_);
  const Index size = size_of(task->view_.precision);
  const Index pitch = task->view_.rows * size;
  if (task->chore_ == Chore::populate) {
    populate(task->view_.block(rows, cols));
  } else {
    copy_slice(task->view_.block(rows, cols), task->image_ + cols.begin * pitch + rows.begin * size, pitch,
               task->chore_, threads_ >= threads_that_fill_the_bus);
  }
  Backlog& backlog = *task->backlog_;  // a task that is done may vanish
  --task->pending_;
  --backlog;
  return true;
}

void Copier::finish(const Backlog& backlog) {
  while (backlog > 0) {
    if (!help()) std::this_thread::yield();
  }
}

void Copier::work(Index place) {
  leave_openmp_place();
  for (Backoff backoff; !closing_;) {
    if (is_needed(place) && help()) {
      backoff.reset();
    } else if (is_needed(place) && !(resting_ ? backoff.tired(time_between_calls) : backoff.tired())) {
      backoff.pause();
    } else {
      workers_bell_.wait([&] { return (is_needed(place) && taken_ < issued_) || closing_; });
      backoff.reset();
    }
  }
}

void Copier::dismiss_guests() {
  has_invited_ = false;
  guests_bell_.notify();
  dismissal_.notify();
}

void Copier::serve_as_guest() {
  const auto is_dismissed = [&] { return !has_invited_; };
  const auto sleep = [&] {
    while (!is_dismissed()) dismissal_.wait(is_dismissed);
  };
  // A thread that copies holds up the whole ring whenever another gets a turn on its core.
  std::atomic<bool>& has_guest = cores_with_guests_.at(static_cast<unsigned>(sched_getcpu()) % CPU_SETSIZE);
  if (has_guest.exchange(true)) return sleep();
  const StayOnCore staying;
  if (guests_++ >= std::ssize(workers_)) sleep();
  for (Backoff backoff; !is_dismissed();) {
    if (help()) {
      backoff.reset();
    } else if (!backoff.tired()) {
      backoff.pause();
    } else {
      guests_bell_.wait([&] { return taken_ < issued_ || is_dismissed(); });
      backoff.reset();
    }
  }
  --guests_;
  has_guest = false;
}

}  // namespace hoist::gpu
