// Copies of the caller's inputs, for outputs that overwrite them in no order from which the CPU could finish.
#pragma once

#include "gpu/jobs/strips.hpp"

namespace hoist::gpu {

class Backup {
 public:
  // Best called when the device has its work and the host has none, and before the download is asked for.
  void take(Session& session, const HostView& input);
  // Puts the inputs back. Call it only if the download has begun.
  void restore() const;

 private:
  struct Copy {
    HostView input;
    std::shared_ptr<std::byte> image;
  };
  std::vector<Copy> copies_;
};

// How far a job got whose output overwrites its input in that way.
struct Overwrite {
  Index columns = 0;
  Backup backup;

  bool has_written() const { return columns > 0; }
};

// Downloads outputs that overwrite their inputs, after the main stream's work so far. Empty ones are left out.
void replace(Session& session, std::initializer_list<HostAndDevice> outputs, Overwrite* progress);

}  // namespace hoist::gpu
