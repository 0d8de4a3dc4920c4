#include "gpu/lapack/pivoted_qr.hpp"

#include "gpu/blas/elementwise.hpp"
#include "gpu/blas/multiply.hpp"
#include "gpu/lapack/lu.hpp"

namespace hoist::gpu {

DeviceView factor_pivoted_qr(Session& session, const DeviceView& whole, const DeviceView& tau) {
  Stream& stream = session.main;
  const Precision precision = whole.precision;
  const Index width = qr_width(stream.tuning(precision));
  const Index concurrent = stream.concurrent_groups(precision);
  const Index most_groups = concurrent > 1 ? concurrent : 2 * stream.device().compute_units;
  const DeviceView swaps = session.allocate(Precision::s, tau.rows, 1);
  const Scratch v(stream, precision, whole.rows, width);
  const Scratch transposed_f(stream, precision, width, whole.cols);
  const Scratch x(stream, precision, whole.rows, 1);
  const Scratch dots(stream, precision, width, most_groups);
  const Scratch lengths(stream, real_of(precision), 2, whole.cols);
  const Scratch candidates(stream, real_of(precision), 8, most_groups);
  fill(stream, -1, -1, lengths);
  for_each_range({0, tau.rows}, width, [&](Range panel) {
    const DeviceView a = whole.block({panel.begin, whole.rows}, {panel.begin, whole.cols});
    const Index groups = std::min(std::max(ceil_div(a.rows, width), ceil_div(a.cols, 2)), most_groups);
    const Range phases{0, 2 * panel.size() + 1};
    for_each_range(phases, concurrent > 1 ? phases.size() : 1, [&](Range some) {
      stream.launch({"pivoted_qr", "pivoted_panel"}, precision, {groups},
                    {a, tau.row_block(panel), v, transposed_f, x.memory, dots.memory, lengths.memory, candidates.memory,
                     swaps.memory, panel.begin, some.begin, some.end - 1, ControlWords{concurrent > 1}});
    });
    swap_rows(stream, whole.row_block({0, panel.begin}).transposed(), swaps, panel);
    const Range steps{0, panel.size()};
    const Range rows{steps.end, a.rows};
    const Range cols{steps.end, a.cols};
    multiply(stream, -1, v.block(rows, steps), transposed_f.block(steps, cols).conjugated(), 1, a.block(rows, cols));
  });
  return swaps;
}

}  // namespace hoist::gpu
