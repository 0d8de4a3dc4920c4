// Threads that copy between the caller's memory and pinned memory. One thread moves a sixth of what the bus can.
// All devices of a process share them.
#pragma once

#include <sched.h>

#include <array>
#include <atomic>
#include <mutex>
#include <thread>
#include <vector>

#include "gpu/runtime/event_count.hpp"
#include "gpu/view.hpp"

namespace hoist::gpu {

// Blocks of about `bytes` that cover a column-major view, in the order of memory.
class Blocks {
 public:
  Blocks() = default;
  Blocks(const HostView& view, Index bytes);

  Index count() const { return per_column_ * ceil_div(cols_, width_); }
  Range rows(Index block) const { return part(block % per_column_, height_, rows_); }
  Range cols(Index block) const { return part(block / per_column_, width_, cols_); }

 private:
  static Range part(Index number, Index size, Index end) { return {number * size, std::min((number + 1) * size, end)}; }

  Index rows_ = 0;
  Index cols_ = 0;
  Index height_ = 1;
  Index width_ = 1;
  Index per_column_ = 0;
};

class Copier {
 public:
  enum class Chore : std::uint8_t { from_caller, to_caller, populate };  // the last maps fresh pages and copies nothing

  // The slices of one submitter that are not done yet.
  using Backlog = std::atomic<Index>;

  // The stored entries of a column-major view, to or from a dense image of it.
  class Task {
   public:
    bool done() const { return pending_ == 0; }

   private:
    friend class Copier;
    HostView view_;
    std::byte* image_ = nullptr;
    Chore chore_ = Chore::from_caller;
    Blocks slices_;
    Backlog* backlog_ = nullptr;
    Index first_ticket_ = 0;
    std::atomic<Index> pending_ = 0;
  };

  // `threads` counts two that the caller has, which help.
  explicit Copier(int threads);
  ~Copier();

  // Cuts the copy into slices that all threads share. The task stays where it is until it is done. This cannot fail.
  void submit(Backlog& backlog, Task& task, const HostView& view, std::byte* image, Chore chore);

  // Copies one slice on the calling thread, if one is waiting.
  bool help() { return take_slice(false); }
  // The same for a thread that must soon be back: it leaves the mapping of pages to the workers, if there are any.
  bool help_briefly() { return take_slice(!workers_.empty()); }
  void finish(const Backlog& backlog);
  // Whether threads that wait for a copy are to help with it.
  bool wants_help() const { return threads_ > 1; }

  // Between these two, other threads may call serve_as_guest(). Each takes a worker's place, or sleeps if none is left,
  // and returns at the dismissal. The next invitation must wait until all have returned.
  void invite_guests() { has_invited_ = true; }
  void dismiss_guests();
  void serve_as_guest();
  // At the end of a job. The workers soon go to sleep, since the program's own threads may need their cores.
  void rest() { resting_ = true; }

 private:
  bool take_slice(bool only_brief);
  void work(Index place);
  bool is_needed(Index place) const { return place >= guests_; }

  const int threads_;
  std::mutex submitting_;

  // Each slice has a ticket, and the ring says whose it is. A lock here would cap the threads at the speed of the bus.
  struct Ticket {
    std::atomic<Task*> owner;
    std::atomic<bool> brief;
  };
  std::array<Ticket, 4096> tickets_{};
  alignas(64) std::atomic<Index> issued_ = 0;
  alignas(64) std::atomic<Index> taken_ = 0;

  alignas(64) EventCount workers_bell_;
  EventCount guests_bell_;
  EventCount dismissal_;
  std::atomic<Index> guests_ = 0;
  std::array<std::atomic<bool>, CPU_SETSIZE> cores_with_guests_{};
  std::atomic<bool> has_invited_ = false;
  std::atomic<bool> resting_ = false;
  std::atomic<bool> closing_ = false;
  std::vector<std::thread> workers_;
};

}  // namespace hoist::gpu
