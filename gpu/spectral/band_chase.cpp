#include "gpu/spectral/band_chase.hpp"

#include "gpu/blas/elementwise.hpp"

namespace hoist::gpu {

Chase chase_band(Session& session, const DeviceView& a, const DeviceView& band) {
  Stream& stream = session.main;
  const Precision precision = a.precision;
  const Index n = a.cols;
  const Index width = band_width(stream.tuning(precision), precision);
  const bool hermitian = a.part != Part::all;
  const DeviceView both = session.allocate(precision, n + 1, n);  // a triangle for each side
  const DeviceView left = both.row_block({1, n + 1});
  const DeviceView right = hermitian ? left : both.row_block({0, n}).reversed();

  constexpr Index message_bytes = 16;
  const Index steps = ceil_div(n - 1, width);
  const Scratch blocks(stream, precision, 2 * width * width, steps);
  const Scratch mail(stream, precision, 2 * 3 * width * message_bytes / size_of(real_of(precision)), steps);
  fill(stream, 0, 0, mail);
  const Index concurrent = stream.messaging_groups(precision);
  const Index run = concurrent > 1 ? ceil_div(steps, concurrent) : 2;
  const DeviceView source = hermitian ? a.hermitian(Part::lower) : a.adjoint().triangle(Part::lower);
  const Range times{0, 2 * n - 3};
  for_each_range(times, concurrent > 1 ? times.size() : 1, [&](Range some) {
    stream.launch({"band_chase", "chase"}, precision, {ceil_div(steps, run)},
                  {source, band.memory, right, left, blocks.memory, mail.memory, run, some.begin, some.end - 1,
                   ControlWords{concurrent > 1}});
  });
  return {{left}, {right}};
}

void ChasedReflectors::apply(Stream& stream, bool adjoint, const DeviceView& c) const {
  const Precision precision = c.precision;
  const Tuning& tuning = stream.tuning(precision);
  const Index n = vectors.rows;
  const Index width = band_width(tuning, precision);
  const Index span = width * components(precision) / 8;
  const Index bundles = pass_bands * span;  // in a step
  const Index passes = ceil_div(n, pass_bands * width);
  const Scratch inner(stream, Precision::d, bundles * (span + 1) * 64, ceil_div(n, width));
  const Scratch outer(stream, Precision::d, inner.rows, inner.cols);

  const bool has_warps = tuning.ptx > 0 && tuning.group_size == 256;
  const Index team_cols = has_warps ? 16 : 1;
  const Index units = stream.device().compute_units;
  const Index most_teams = has_warps ? 8 : tuning.group_size;
  for (Index pass = 0; pass < passes && !c.empty(); ++pass) {
    const Index first = (adjoint ? pass : passes - 1 - pass) * pass_bands * width;
    stream.launch({"band_reflectors", "bundle_reflectors"}, precision, {bundles, ceil_div(n - first, width)},
                  {vectors, first, adjoint, inner.memory, outer.memory});
    // Each wave of work-groups is spread over all compute units.
    for_each_range({0, c.cols}, units * most_teams * team_cols, [&](Range cols) {
      const Index teams = ceil_div(cols.size(), units * team_cols);
      stream.launch({"band_reflectors", "apply_bundles"}, precision, {ceil_div(cols.size(), teams * team_cols)},
                    {c.block({first, n}, cols), adjoint, teams, inner.memory, outer.memory});
    });
  }
}

}  // namespace hoist::gpu
