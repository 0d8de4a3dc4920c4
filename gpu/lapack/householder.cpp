#include "gpu/lapack/householder.hpp"

#include "gpu/blas/elementwise.hpp"
#include "gpu/blas/multiply_vector.hpp"

namespace hoist::gpu {
namespace {

constexpr Kernel make_reflector{"householder", "make_reflector"};
constexpr Kernel reflect_columns{"householder", "reflect_columns"};
constexpr Range none{0, 0};

}  // namespace

DeviceView factor_pivoted_qr(Session& session, const DeviceView& a, const DeviceView& tau) {
  Stream& stream = session.main;
  const DeviceView swaps = session.allocate(Precision::s, tau.rows, 1);
  const Scratch vector(stream, a.precision, a.rows, 1);
  const Scratch norms(stream, real_of(a.precision), a.cols, 1);
  const DeviceView nothing = vector.row_block(none);
  // The norms are worked out afresh in every pass, which costs nothing here and spares LAPACK's downdating.
  stream.launch(reflect_columns, a.precision, {a.cols}, {a, nothing, tau, nothing, norms});
  for (Index j = 0; j < tau.rows; ++j) {
    const Range rest{j + 1, a.cols};
    const DeviceView v = vector.row_block({j, a.rows});
    stream.launch(make_reflector, a.precision, {1}, {a, j, j, v, tau, norms, swaps.memory});
    stream.launch(reflect_columns, a.precision, {rest.size()},
                  {a.block({j, a.rows}, rest), v, tau.row_block({j, j + 1}), nothing, norms.row_block(rest)});
  }
  return swaps;
}

void reduce_to_hessenberg(Session& session, const DeviceView& a, Range active, const DeviceView& tau) {
  Stream& stream = session.main;
  const DeviceView rows = a.row_block({0, active.end});
  const Scratch vector(stream, a.precision, active.end, 1);
  const Scratch y(stream, a.precision, active.end, 1);
  const DeviceView nothing = vector.row_block(none);
  fill(stream, 0, 0, tau);
  for (Index j = active.begin; j + 1 < active.end; ++j) {
    const Range reflected{j + 1, active.end};
    const DeviceView v = vector.row_block(reflected);
    stream.launch(make_reflector, a.precision, {1}, {rows, j + 1, j, v, tau, nothing, vector.memory});
    multiply_vector(stream, 1, rows.col_block(reflected), v, 0, y);
    stream.launch(reflect_columns, a.precision, {a.cols - j - 1},
                  {rows.col_block({j + 1, a.cols}), v, tau.row_block({j, j + 1}), y, nothing});
  }
}

}  // namespace hoist::gpu
