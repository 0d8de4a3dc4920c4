// What the jobs that factor share: the matrix goes up in slabs, and right-hand sides follow while it is factored.
#pragma once

#include <optional>

#include "gpu/jobs/strips.hpp"
#include "gpu/lapack/factorization.hpp"

namespace hoist::gpu {

// The leading columns that have reached the caller.
struct FactorProgress {
  Index a_columns = 0;
  Index b_columns = 0;
  Index info = 0;

  bool has_written() const { return a_columns > 0 || b_columns > 0; }
};

// Factors a matrix of the caller's. Work begins when its first columns have arrived. `after_upload` may ask for further
// uploads.
void upload_and_factor(
    Session& session, const HostView& host, Factorization& factorization, const OnFinal& on_final,
    const std::function<void()>& after_upload = [] {});

OnFinal download_as_final(Session& session, const HostAndDevice& a, Index* columns_written);

// There may be none.
class RightHandSides {
 public:
  RightHandSides(Session& session, const HostView& b) : session_(session), b_{b} {}

  void upload() {
    if (b_.host.empty()) return;
    b_ = with_device_copy(session_, b_.host);
    strips_.emplace(session_, solve_strips(b_.host), std::vector{b_});
  }

  void solve(const std::function<void(Stream&, const DeviceView&)>& transform, Index* columns_written) {
    if (!strips_) return;
    strips_->run([&](Stream& stream, Range strip) { transform(stream, b_.device.col_block(strip)); }, b_,
                 columns_written);
  }

 private:
  Session& session_;
  HostAndDevice b_;
  std::optional<Strips> strips_;
};

}  // namespace hoist::gpu
