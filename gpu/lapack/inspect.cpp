#include "gpu/lapack/inspect.hpp"

#include <cmath>
#include <vector>

#include "gpu/blas/elementwise.hpp"

namespace hoist::gpu {

std::vector<double> read_reals(Session& session, const DeviceView& dense) {
  std::vector<std::byte> bytes(dense.bytes());
  session.read(dense, std::span(bytes));
  std::vector<double> reals(dense.rows * dense.cols);
  for (Index i = 0; i < std::ssize(reals); ++i)
    reals[i] = load_scalar(dense.precision, &bytes[i * size_of(dense.precision)]).real();
  return reals;
}

double largest_entry(Session& session, const DeviceView& a) {
  const Precision real = real_of(a.precision);
  const Index groups = std::clamp<Index>(a.rows * a.cols / 4096, 1, 8 * session.main.device().compute_units);
  const DeviceView results = session.allocate(real, groups, 1);
  session.main.launch({"elementwise", "largest"}, a.precision, {groups}, {a.as_stored(), results.memory});
  return std::ranges::max(read_reals(session, results));
}

Norms norms_of(Session& session, const DeviceView& a) {
  const DeviceView columns = session.allocate(real_of(a.precision), a.cols, 3);
  session.main.launch({"norms", "column_norms"}, a.precision, {a.cols}, {a, columns});
  const std::vector<double> all = read_reals(session, columns);
  Norms norms;
  long double squares = 0;  // whose range is wide enough
  for (Index j = 0; j < a.cols; ++j) {
    norms.largest = std::max(norms.largest, all[j]);
    norms.one = std::max(norms.one, all[a.cols + j]);
    const long double length = all[2 * a.cols + j];
    squares += length * length;
  }
  norms.frobenius = static_cast<double>(std::sqrt(squares));
  return norms;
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
