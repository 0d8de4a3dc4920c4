#include "dispatch/routines/spectral.hpp"

#include "dispatch/settings.hpp"

namespace hoist::dispatch {

Cost cost_of(Precision precision, std::initializer_list<Stage> stages, double square_terms, double bytes,
             double serial_columns) {
  double terms = 0;
  double load = 0;
  for (const Stage& stage : stages) {
    terms += stage.terms;
    load += stage.terms / stage.cpu_efficiency;
  }
  return lapack_cost(precision, terms, square_terms, bytes, serial_columns, terms / load);
}

bool holds(const HostView& a, bool (*test)(double)) {
  for (Index col = 0; col < a.cols; ++col) {
    const Range rows = a.stored_rows({col, col + 1});
    for (Index row = rows.begin; row < rows.end; ++row) {
      const Scalar entry = load_scalar(a.precision, address_of(a, row, col));
      if (test(entry.real()) || (!(a.mirrored() && row == col) && test(entry.imag()))) return true;
    }
  }
  return false;
}

Info refuse_if_not_finite(Call& call, const HostView& a, std::initializer_list<HostView> outputs) {
  if (call.reason == Reason::small || settings().device == "none" || !holds(a, is_not_finite)) return std::nullopt;
  call.reason = Reason::non_finite;
  for (const HostView& output : outputs) {
    for (Index col = 0; col < output.cols; ++col) {
      for (Index row = 0; row < output.rows; ++row)
        store_scalar(output.precision, {NAN, NAN}, address_of(output, row, col));
    }
  }
  return 1;
}

}  // namespace hoist::dispatch
