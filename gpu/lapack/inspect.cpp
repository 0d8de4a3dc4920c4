#include "gpu/lapack/inspect.hpp"

#include <vector>

#include "gpu/blas/elementwise.hpp"
#include "gpu/blas/multiply_vector.hpp"

namespace hoist::gpu {

std::vector<double> read_reals(Session& session, const DeviceView& column) {
  std::vector<std::byte> bytes(column.bytes());
  session.read(column, std::span(bytes));
  std::vector<double> reals(column.rows);
  for (Index i = 0; i < column.rows; ++i)
    reals[i] = load_scalar(column.precision, &bytes[i * size_of(column.precision)]).real();
  return reals;
}

double largest_entry(Session& session, const DeviceView& a) {
  const Precision real = real_of(a.precision);
  const Index groups = std::clamp<Index>(a.rows * a.cols / 4096, 1, 8 * session.main.device().compute_units);
  const DeviceView results = session.allocate(real, groups, 1);
  session.main.launch({"elementwise", "largest"}, a.precision, {groups}, {a.as_stored(), results.memory});
  return std::ranges::max(read_reals(session, results));
}

double one_norm(Session& session, const DeviceView& a, const DeviceView& spare) {
  const Scratch ones(session.main, a.precision, a.rows, 1);
  const Scratch sums(session.main, a.precision, a.cols, 1);
  absolute(session.main, a, spare);
  fill(session.main, 1, 1, ones);
  multiply_vector(session.main, 1, spare.transposed(), ones, 0, sums);
  return largest_entry(session, sums);
}

Index first_on_diagonal(Session& session, const DeviceView& a, bool (*fails)(Scalar)) {
  const DeviceView diagonal = session.allocate(a.precision, std::min(a.rows, a.cols), 1);
  copy(session.main, a.main_diagonal(), diagonal);
  std::vector<std::byte> values(diagonal.bytes());
  session.read(diagonal, std::span(values));
  // With a leading dimension of 0, the diagonal of this view is the vector.
  return first_on_diagonal(HostView::column_major(values.data(), a.precision, diagonal.rows, diagonal.rows, 0), fails);
}

Index first_on_diagonal(const HostView& a, bool (*fails)(Scalar)) {
  for (Index i = 0; i < std::min(a.rows, a.cols); ++i) {
    if (fails(load_scalar(a.precision, address_of(a, i, i)))) return i + 1;
  }
  return 0;
}

}  // namespace hoist::gpu
