#include "gpu/lapack/pivoted_qr.hpp"

namespace hoist::gpu {
namespace {

constexpr Kernel make_reflector{"pivoted_qr", "make_reflector"};
constexpr Kernel reflect_columns{"pivoted_qr", "reflect_columns"};
constexpr Range none{0, 0};

}  // namespace

DeviceView factor_pivoted_qr(Session& session, const DeviceView& a, const DeviceView& tau) {
  Stream& stream = session.main;
  const DeviceView swaps = session.allocate(Precision::s, tau.rows, 1);
  const Scratch vector(stream, a.precision, a.rows, 1);
  const Scratch norms(stream, real_of(a.precision), a.cols, 1);
  const DeviceView nothing = vector.row_block(none);
  // The norms are worked out afresh in every pass, which costs nothing here and spares LAPACK's downdating.
  stream.launch(reflect_columns, a.precision, {a.cols}, {a, nothing, tau, norms});
  for (Index j = 0; j < tau.rows; ++j) {
    const Range rest{j + 1, a.cols};
    const DeviceView v = vector.row_block({j, a.rows});
    stream.launch(make_reflector, a.precision, {1}, {a, j, v, tau, norms, swaps.memory});
    stream.launch(reflect_columns, a.precision, {rest.size()},
                  {a.block({j, a.rows}, rest), v, tau.row_block({j, j + 1}), norms.row_block(rest)});
  }
  return swaps;
}

}  // namespace hoist::gpu
