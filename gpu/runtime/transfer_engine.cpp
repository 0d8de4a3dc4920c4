#include "gpu/runtime/transfer_engine.hpp"

#include <cmath>

#include "base/cores.hpp"
#include "gpu/runtime/backoff.hpp"

namespace hoist::gpu {
namespace {

constexpr Index upload_ring_bytes = 32 << 20;
constexpr Index download_ring_bytes = 3 * largest_piece_bytes;
constexpr Index piece_bytes = 4 << 20;
constexpr std::size_t pieces_in_stage = 64;

struct Pair {
  HostView host;
  DeviceView device;

  Pair block(Range rows, Range cols) const { return {host.block(rows, cols), device.block(rows, cols)}; }

  // Column-major, and cut down to the rectangle around the stored entries.
  Pair trimmed() const {
    const Pair whole = host.by_rows ? Pair{host.transposed(), device.transposed()} : *this;
    const HostView& view = whole.host;
    return whole.block(view.stored_rows({0, view.cols}), view.transposed().stored_rows({0, view.rows}));
  }
};

Index columns_per_piece(const HostView& view) {
  const Index column_bytes = std::max<Index>(view.rows, 1) * size_of(view.precision);
  if (column_bytes > largest_piece_bytes) throw OutOfMemory();
  // A piece of a transposed view is a strip of rows in memory.
  const Index wanted = std::max(piece_bytes / column_bytes, view.by_rows ? 2 * efficient_run(view.precision) : 1);
  return std::min(wanted, largest_piece_bytes / column_bytes);
}

template <class Queue>
void move_front(Queue& from, Queue& to) {
  to.push_back(std::move(from.front()));
  from.pop_front();
}

}  // namespace

TransferEngine::TransferEngine(const cl::Context& context, const cl::Device& device, std::shared_ptr<Copier> copier)
    : up_(context, device, upload_ring_bytes),
      down_(context, device, download_ring_bytes),
      copier_(std::move(copier)),
      pump_([this] { pump(); }) {}

TransferEngine::~TransferEngine() {
  closing_ = true;
  requests_.notify();
  pump_.join();
  copier_->finish(backlog_);
}

Upload TransferEngine::upload(const HostView& from, const DeviceView& to, const Event& after) {
  const Pair whole = Pair{from, to}.trimmed();
  if (whole.host.empty()) return nullptr;
  std::vector<Piece> pieces;
  const Blocks blocks(whole.host, piece_bytes);
  for (Index i = 0; i < blocks.count(); ++i) {
    const Pair part = whole.block(blocks.rows(i), blocks.cols(i)).trimmed();
    if (!part.host.empty()) pieces.push_back({part.host, part.device});
  }
  pieces.front().after = after;
  Upload arrival = pieces.back().completes = std::make_shared<Arrival>();
  request(up_, std::move(pieces));
  return arrival;
}

void TransferEngine::download(const Control& control, const DeviceView& from, const HostView& to, const Event& after,
                              Index* columns_written, ColumnOrder order, bool fresh_pages) {
  std::vector<Piece> pieces;
  for_each_range({0, to.cols}, columns_per_piece(to), [&](Range cols) {
    const Pair part = Pair{to, from}.block({0, to.rows}, cols).trimmed();
    pieces.push_back({.host = part.host, .device = part.device, .fresh_pages = fresh_pages, .columns = cols.size()});
    pieces.back().columns_written = columns_written;
  });
  if (pieces.empty()) return;
  if (order == ColumnOrder::last_to_first) std::ranges::reverse(pieces);
  if (const cl_uint launches = control.abortable_launches(); launches > 0) {
    pieces.insert(pieces.begin(), {.abort_word = &control.buffer(), .abortable_launches = launches});
  }
  pieces.front().after = after;
  request(down_, std::move(pieces));
}

void TransferEngine::request(Lane& lane, std::vector<Piece> pieces) {
  {
    const std::lock_guard lock(mutex_);
    if (stopped_) std::rethrow_exception(reason_);
    for (Piece& piece : pieces) {
      lane.requested.push_back(std::move(piece));
      ++unfinished_;
    }
  }
  requests_.notify();
}

// Moves the next requested piece into the first stage, if pinned memory is free for it.
TransferEngine::Piece* TransferEngine::admit(Lane& lane) {
  const std::lock_guard lock(mutex_);
  if (stopped_ || lane.requested.empty() || lane.first_stage.size() >= pieces_in_stage) return nullptr;
  Piece& next = lane.requested.front();
  next.image = lane.ring.take(next.host.bytes());
  if (next.image == nullptr) return nullptr;
  move_front(lane.requested, lane.first_stage);
  Piece& piece = lane.first_stage.back();
  if (&lane == &up_) copier_->submit(backlog_, *piece.copy, piece.host, piece.image, Copier::Chore::from_caller);
  if (piece.fresh_pages) copier_->submit(backlog_, *piece.copy, piece.host, piece.image, Copier::Chore::populate);
  return &piece;
}

void TransferEngine::enqueue(Lane& lane, Piece& piece) {
  std::vector<cl::Event> after;
  if (piece.after) after.push_back(*piece.after);
  piece.on_bus = std::make_shared<cl::Event>();
  cl::Event* done = piece.on_bus.get();
  const DeviceView& view = piece.device;
  const auto size = static_cast<std::size_t>(size_of(view.precision));
  const bool up = &lane == &up_;

  if (piece.abort_word != nullptr) {
    lane.queue.enqueueReadBuffer(*piece.abort_word, CL_FALSE, 0, sizeof(cl_uint), piece.image, &after, done);
  } else if (view.empty()) {
    lane.queue.enqueueMarkerWithWaitList(&after, done);
  } else if (view.cols == 1 || view.col_stride == view.rows) {
    const std::size_t offset = view.offset * size;
    up ? lane.queue.enqueueWriteBuffer(*view.memory, CL_FALSE, offset, view.bytes(), piece.image, &after, done)
       : lane.queue.enqueueReadBuffer(*view.memory, CL_FALSE, offset, view.bytes(), piece.image, &after, done);
  } else {
    const std::size_t pitch = view.col_stride * size;
    const cl::array<std::size_t, 3> corner{view.offset * size % pitch, view.offset * size / pitch, 0};
    const cl::array<std::size_t, 3> extent{view.rows * size, static_cast<std::size_t>(view.cols), 1};
    const cl::array<std::size_t, 3> origin{};
    up ? lane.queue.enqueueWriteBufferRect(*view.memory, CL_FALSE, corner, origin, extent, pitch, 0, extent[0], 0,
                                           piece.image, &after, done)
       : lane.queue.enqueueReadBufferRect(*view.memory, CL_FALSE, corner, origin, extent, pitch, 0, extent[0], 0,
                                          piece.image, &after, done);
  }
  lane.queue.flush();
}

void TransferEngine::retire(Lane& lane) {
  lane.second_stage.pop_front();
  lane.ring.free_oldest();
  --unfinished_;
}

bool TransferEngine::retire_uploads() {
  bool moved = false;
  for (; !up_.second_stage.empty() && has_completed(*up_.second_stage.front().on_bus); moved = true) retire(up_);
  return moved;
}

bool TransferEngine::advance_uploads() {
  bool moved = false;
  for (; !up_.first_stage.empty() && up_.first_stage.front().copy->done(); moved = true) {
    Piece& piece = up_.first_stage.front();
    enqueue(up_, piece);
    if (piece.completes) {
      piece.completes->event = piece.on_bus;
      piece.completes->enqueued = true;
    }
    move_front(up_.first_stage, up_.second_stage);
  }
  moved |= retire_uploads();
  return admit(up_) != nullptr || moved;
}

bool TransferEngine::advance_downloads() {
  bool moved = false;
  const auto arrived = [](const Piece& piece) { return piece.copy->done() && has_completed(*piece.on_bus); };
  for (; !down_.first_stage.empty() && arrived(down_.first_stage.front()); moved = true) {
    // A driver need not pass an error on to the commands that depend on the failed one.
    retire_uploads();
    if (const Event& after = down_.first_stage.front().after; after && !has_completed(*after)) break;
    move_front(down_.first_stage, down_.second_stage);
    Piece& piece = down_.second_stage.back();
    if (piece.abort_word != nullptr)
      Control::check(*reinterpret_cast<const cl_uint*>(piece.image), piece.abortable_launches);

    const std::lock_guard lock(mutex_);
    if (stopped_) return false;
    copier_->submit(backlog_, *piece.copy, piece.host, piece.image, Copier::Chore::to_caller);
    if (piece.columns_written != nullptr) *piece.columns_written += piece.columns;
  }
  for (; !down_.second_stage.empty() && down_.second_stage.front().copy->done(); moved = true) retire(down_);
  Piece* next = admit(down_);
  if (next != nullptr) enqueue(down_, *next);
  return next != nullptr || moved;
}

void TransferEngine::pump() {
  leave_openmp_place();
  const auto has_work = [&] { return unfinished_ > 0 && !stopped_; };
  while (!closing_) {
    requests_.wait([&] { return closing_ || has_work(); });
    pump_busy_ = true;
    try {
      for (Backoff backoff; has_work();) {
        const Index unfinished = unfinished_;
        const bool uploads_moved = advance_uploads();
        if (advance_downloads() || uploads_moved || copier_->help_briefly()) {
          backoff.reset();
          progress_.notify();
        } else if (!backoff.tired()) {
          backoff.pause();
        } else {
          requests_.wait([&] { return unfinished_ != unfinished || stopped_; }, backoff.nap());
        }
      }
    } catch (...) {
      stop(std::current_exception());
    }
    pump_busy_ = false;
  }
}

template <class Ready>
void TransferEngine::wait_until(Ready ready) {
  const auto is_over = [&] { return stopped_ || ready(); };
  for (Backoff backoff; !is_over();) {
    if (copier_->wants_help() && copier_->help()) {
      backoff.reset();
    } else if (!backoff.tired()) {
      backoff.pause();
    } else {
      progress_.wait(is_over);
      backoff.reset();
    }
  }
  if (!stopped_) return;
  copier_->finish(backlog_);  // unwinding may free memory that a copy still uses
  const std::lock_guard lock(mutex_);
  std::rethrow_exception(reason_);
}

Event TransferEngine::await(const Upload& upload) {
  if (!upload) return nullptr;
  wait_until([&] { return upload->enqueued.load(); });
  return upload->event;
}

void TransferEngine::do_chore(const HostView& view, std::byte* image, Copier::Chore chore) {
  Copier::Task copy;
  {
    const std::lock_guard lock(mutex_);
    if (!stopped_) copier_->submit(backlog_, copy, view, image, chore);
  }
  copier_->finish(backlog_);
  wait_until([] { return true; });
}

void TransferEngine::finish() {
  wait_until([&] { return unfinished_ == 0; });
}

double TransferEngine::link_bytes() {
  constexpr Index bytes = 2 * piece_bytes;
  const cl::CommandQueue queue = profiling_queue_beside(up_.queue);
  const cl::Buffer target(queue.getInfo<CL_QUEUE_CONTEXT>(), CL_MEM_READ_WRITE, bytes);
  const std::byte* image = up_.ring.take(bytes);
  up_.ring.clear();
  double best = INFINITY;
  for (int run = 0; run < 5; ++run) {
    cl::Event done;
    queue.enqueueWriteBuffer(target, CL_FALSE, 0, bytes, image, nullptr, &done);
    done.wait();
    best = std::min(best, seconds_of(done));
  }
  return bytes / best;
}

void TransferEngine::stop(const std::exception_ptr& reason) {
  {
    const std::lock_guard lock(mutex_);
    if (!stopped_) reason_ = reason;
    stopped_ = true;
  }
  requests_.notify();
  progress_.notify();
  copier_->finish(backlog_);
}

void TransferEngine::restart() {
  for (const Backoff backoff; pump_busy_;) backoff.pause();
  for (Lane* lane : {&up_, &down_}) {
    lane->queue.finish();
    lane->ring.clear();
    for (auto* stage : {&lane->requested, &lane->first_stage, &lane->second_stage}) stage->clear();
  }
  const std::lock_guard lock(mutex_);
  unfinished_ = 0;
  stopped_ = false;
}

}  // namespace hoist::gpu
