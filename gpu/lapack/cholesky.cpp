#include "gpu/lapack/cholesky.hpp"

#include "gpu/blas/multiply.hpp"
#include "gpu/blas/solve.hpp"

namespace hoist::gpu {

void Cholesky::factor_block(Stream& stream, Range block) {
  for_each_range(block, cholesky_width(stream.tuning(a_.precision)), [&](Range panel) {
    const DeviceView l11 = a_.block(panel);
    stream.launch({"cholesky", "cholesky_block"}, a_.precision, {1}, {l11});
    solve(stream, l11, a_.block({panel.end, a_.rows}, panel).general().adjoint());  // L21 = A21 inverse(L11')
    apply(stream, panel, {panel.end, block.end});
  });
}

void Cholesky::apply(Stream& stream, Range factored, Range columns) {
  const Range rows{columns.begin, a_.rows};
  multiply_promptly(stream, -1, a_.block(rows, factored).general(), a_.block(columns, factored).general().adjoint(), 1,
                    a_.block(rows, columns));  // A22 -= L21 L21'
}

Index Cholesky::units_needed(const Stream& stream, Range) const { return stream.device().compute_units / 2; }

void solve_with_cholesky(Stream& stream, const DeviceView& l, const DeviceView& b) {
  solve(stream, l, b);
  solve(stream, l.adjoint(), b);
}

}  // namespace hoist::gpu
