#include "gpu/spectral/eigensolver.hpp"

namespace hoist::gpu {

Eigensolver::Eigensolver(Session& session, const DeviceView& a, bool wants_vectors, Accuracy accuracy)
    : scaled_(session, a, accuracy),
      reduced_(session, scaled_.view(), scaled_.stages()),
      spectrum_(Spectrum::of_tridiagonal(session, reduced_.band(), wants_vectors)) {}

std::vector<double> Eigensolver::read_values() {
  const std::vector<double> values = spectrum_.read_values();
  scaled_.require_grading_in(reduced_.band(), values);
  return scaled_.unscaled(values);
}

void Eigensolver::write_vectors(Range which, const DeviceView& to) const {
  spectrum_.write_vectors(Spectrum::Side::right, which, to);
  reduced_.apply_q(to);
  scaled_.rows().undo(to);
}

}  // namespace hoist::gpu
