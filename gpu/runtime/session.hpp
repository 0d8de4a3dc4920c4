// What a job gets while it holds the device: two streams, memory, and transfers.
#pragma once

#include <span>
#include <vector>

#include "gpu/runtime/stream.hpp"

namespace hoist::gpu {

class TransferEngine;
struct Arrival;

// An upload that has been asked for. An empty one had nothing to send.
using Upload = std::shared_ptr<Arrival>;

// A column is downloaded in one piece, so it can be no larger than this.
inline constexpr Index largest_piece_bytes = 32 << 20;

// The entries in 4 KiB. Shorter runs of a strided matrix take longer to gather, byte for byte.
constexpr Index efficient_run(Precision precision) { return (4 << 10) / size_of(precision); }

enum class ColumnOrder : std::uint8_t { first_to_last, last_to_first };

class Session {
 public:
  Session(Stream& main_stream, Stream& side_stream, JobResources& job, TransferEngine& transfers)
      : main(main_stream), side(side_stream), job_(job), transfers_(transfers) {}

  Stream& main;
  Stream& side;

  // A dense column-major matrix that any stream or transfer may use until the job ends.
  DeviceView allocate(Precision precision, Index rows, Index cols);
  // The same, with the shape, orientation, structure and conjugation of `host`.
  DeviceView allocate_like(const HostView& host);
  // Whether matrices of these sizes in bytes could be allocated, leaving the streams their scratch.
  bool has_room(std::initializer_list<Index> sizes) const;
  // Throws OutOfMemory if not, so that a job which cannot finish does not begin.
  void require_room(std::initializer_list<Index> sizes) const;

  // Transfers take views of the same shape and orientation, and move the entries that the host view stores. On the
  // device, others within the same rectangle become undefined. Uploads run in the order in which they are asked for.
  Upload upload(const HostView& from, const DeviceView& to, const Event& after = nullptr);
  // The stream goes on once this upload and all before it have arrived. The host waits only until they are on the bus.
  void await(Stream& stream, const Upload& upload);
  // A copy of `host`, which is filled before the main stream goes on.
  DeviceView bring(const HostView& host);
  // From now on an upload that holds Inf or NaN aborts the job, before anything that depends on it is downloaded.
  // On a device that flushes subnormal numbers, so does one with a tiny entry.
  void refuse_non_finite();

  // Downloads once `after` has passed, in the order of the columns, counting those that reach the host.
  // `to` and the counter must outlive the job.
  void download(const DeviceView& from, const HostView& to, const Event& after, Index* columns_written = nullptr,
                ColumnOrder order = ColumnOrder::first_to_last);
  // Says that this output is not read, so its pages may never have been touched.
  void expect_fresh(const HostView& output);
  // Copies the stored entries of a column-major view into a dense image on the host, with all threads, and waits.
  void save(const HostView& from, std::byte* image);
  // Waits for every transfer.
  void finish_transfers();

  // Plain values in a dense matrix, after the main stream's work so far. The host waits for all transfers.
  template <class Value>
  void read(const DeviceView& from, std::span<Value> to) {
    read_bytes(from, std::as_writable_bytes(to));
  }
  // A new dense matrix that holds these values, filled before the main stream goes on.
  template <class Value>
  DeviceView write(std::span<Value> values) {
    return write_bytes(std::as_bytes(values));
  }

 private:
  void read_bytes(const DeviceView& from, std::span<std::byte> to);
  DeviceView write_bytes(std::span<const std::byte> bytes);

  JobResources& job_;
  TransferEngine& transfers_;
  const std::byte* fresh_output_ = nullptr;
  std::vector<std::pair<Upload, DeviceView>> unchecked_;  // in the order of their arrival
};

}  // namespace hoist::gpu
