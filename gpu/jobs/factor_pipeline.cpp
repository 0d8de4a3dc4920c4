#include "gpu/jobs/factor_pipeline.hpp"

namespace hoist::gpu {

void upload_and_factor(Session& session, const HostView& host, Factorization& factorization, const OnFinal& on_final,
                       const std::function<void()>& after_upload) {
  Schedule schedule(session, factorization, on_final);
  // Each slab doubles the columns on the device, and takes about as long to arrive as those before it to factor.
  std::vector<std::pair<Range, Upload>> slabs;
  for (Range slab{0, round_up(ceil_div(host.cols, 8), schedule.width())}; slab.begin < host.cols;
       slab = {slab.end, 2 * slab.end}) {
    const Range columns{slab.begin, std::min(slab.end, host.cols)};
    slabs.emplace_back(columns, session.upload(host.col_block(columns), factorization.matrix().col_block(columns)));
  }
  after_upload();
  for (const auto& [columns, upload] : slabs) {
    session.await(session.main, upload);
    schedule.add_slab(columns);
  }
}

OnFinal download_as_final(Session& session, const HostAndDevice& a, Index* columns_written) {
  return [&session, a, columns_written](Range columns, const Event& ready) {
    session.download(a.device.col_block(columns), a.host.col_block(columns), ready, columns_written);
  };
}

}  // namespace hoist::gpu
