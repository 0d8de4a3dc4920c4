// Moves matrices between the caller's memory and the device, both ways at once and beside the kernels.
//
// A request is cut into pieces. One thread, the pump, takes each piece through pinned memory:
//
//   up:   queued -> copying (all threads fill its image) -> on the bus -> done
//   down: queued -> on the bus -> copying (all threads empty its image) -> done
//
// A piece on its way down is whole columns. It reaches the caller only after all of it has arrived without an error,
// in the order of the requests, and once begun its copy is always completed. So after any failure the caller's matrix
// is new up to a known column and untouched from there on.
#pragma once

#include <deque>
#include <mutex>

#include "gpu/runtime/control.hpp"
#include "gpu/runtime/copier.hpp"
#include "gpu/runtime/session.hpp"
#include "gpu/runtime/staging_ring.hpp"

namespace hoist::gpu {

struct Arrival {
  std::atomic<bool> enqueued = false;
  Event event;  // set before `enqueued`
};

class TransferEngine {
 public:
  TransferEngine(const cl::Context& context, const cl::Device& device, std::shared_ptr<Copier> copier);
  ~TransferEngine();

  Upload upload(const HostView& from, const DeviceView& to, const Event& after);
  void download(const Control& control, const DeviceView& from, const HostView& to, const Event& after,
                Index* columns_written, ColumnOrder order, bool fresh_pages);

  // These wait, and throw what stopped the engine if it has stopped.
  Event await(const Upload& upload);
  void save(const HostView& from, std::byte* image) { do_chore(from, image, Copier::Chore::from_caller); }
  void populate(const HostView& output) { do_chore(output, nullptr, Copier::Chore::populate); }
  void finish();

  // Between jobs. The bytes a second that cross the bus from pinned memory, by the device's own clock.
  double link_bytes();
  Copier& copier() { return *copier_; }

  // From any thread. On return the caller's memory is no longer touched, even if the pump hangs in the driver.
  void stop(const std::exception_ptr& reason);
  // Drops what a stopped job left behind and waits for the bus to fall silent.
  void restart();

 private:
  struct Piece {
    HostView host;  // column-major; empty for a piece that only carries a signal
    DeviceView device;
    Event after;
    Upload completes;
    const cl::Buffer* abort_word = nullptr;  // if set, this piece fetches that word and checks it
    cl_uint abortable_launches = 0;
    bool fresh_pages = false;
    Index columns = 0;
    Index* columns_written = nullptr;
    std::byte* image = nullptr;
    std::unique_ptr<Copier::Task> copy = std::make_unique<Copier::Task>();
    Event on_bus;
  };

  // Pieces move through the stages in order, so each stage is a run of the queue.
  struct Lane {
    Lane(const cl::Context& context, const cl::Device& device, Index bytes)
        : queue(context, device), ring(context, queue, bytes) {}

    cl::CommandQueue queue;
    StagingRing ring;
    std::deque<Piece> requested;  // under mutex_
    std::deque<Piece> first_stage;
    std::deque<Piece> second_stage;
  };

  void do_chore(const HostView& view, std::byte* image, Copier::Chore chore);
  void request(Lane& lane, std::vector<Piece> pieces);
  Piece* admit(Lane& lane);
  void enqueue(Lane& lane, Piece& piece);
  bool advance_uploads();
  bool retire_uploads();
  bool advance_downloads();
  void retire(Lane& lane);
  void pump();
  template <class Ready>
  void wait_until(Ready ready);

  Lane up_;
  Lane down_;
  std::shared_ptr<Copier> copier_;
  alignas(64) Copier::Backlog backlog_ = 0;

  alignas(64) std::mutex mutex_;  // never held across a call into the driver
  EventCount requests_;
  EventCount progress_;
  std::exception_ptr reason_;
  std::atomic<bool> stopped_ = false;
  std::atomic<Index> unfinished_ = 0;
  std::atomic<bool> pump_busy_ = false;
  std::atomic<bool> closing_ = false;
  std::thread pump_;
};

}  // namespace hoist::gpu
