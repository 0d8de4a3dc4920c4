#include "gpu/spectral/jobs.hpp"

#include <cmath>

#include "gpu/blas/elementwise.hpp"
#include "gpu/blas/multiply.hpp"
#include "gpu/lapack/inspect.hpp"
#include "gpu/runtime/errors.hpp"
#include "gpu/spectral/divide_and_conquer.hpp"

namespace hoist::gpu {
namespace {

using Side = Spectrum::Side;

// The power of two that the largest entry has.
int magnitude_of(Session& session, const DeviceView& a) {
  const double largest = largest_entry(session, a);
  if (!std::isfinite(largest)) throw Declined(Declined::Cause::non_finite);
  return largest == 0 ? 0 : std::ilogb(largest);
}

// To = 2^exponent From, in steps whose factors the precision can hold. The two may be the same.
void shift_exponents(Stream& stream, const DeviceView& from, int exponent, const DeviceView& to) {
  const int limit = is_double(to.precision) ? 1000 : 120;
  const int step = std::clamp(exponent, -limit, limit);
  add(stream, std::ldexp(1, step), from, 0, to);
  if (step != exponent) shift_exponents(stream, to, exponent - step, to);
}

// The caller's matrix as the reductions take it: about 1 in size, and the adjoint if it is wide.
struct Input {
  Input(Session& session, const HostView& host)
      : wide(host.rows < host.cols), uploaded(session.bring(host)), exponent(magnitude_of(session, uploaded)) {
    const DeviceView tall = wide ? uploaded.adjoint() : uploaded;
    scaled = allocate_aligned(session, host.precision, tall.rows, tall.cols);
    shift_exponents(session.main, tall, -exponent, host.mirrored() ? scaled.hermitian(Part::lower) : scaled);
  }

  std::vector<double> unscaled(std::vector<double> values) const {
    const bool single = !is_double(scaled.precision);
    for (double& value : values)
      value = single ? std::ldexp(static_cast<float>(value), exponent) : std::ldexp(value, exponent);
    return values;
  }

  bool wide;
  DeviceView uploaded;
  int exponent;
  DeviceView scaled;
};

// One of the real squares that divide and conquer keeps for the vectors of A.
Index square_bytes(const HostView& a, bool wanted) {
  const Index size = std::min(a.rows, a.cols) + 1;
  return wanted ? size * size * size_of(real_of(a.precision)) : 0;
}

Index triangle_bytes(const HostView& a) {
  const Index size = std::min(a.rows, a.cols);
  return Bidiagonal::begins_with_qr(std::max(a.rows, a.cols), size) ? size * size * size_of(a.precision) : 0;
}

bool overwrites(const HostView& output, const HostView& input) {
  return !output.empty() && output.memory == input.memory;
}

void deliver(Session& session, const DeviceView& from, const HostView& to, const HostView& input,
             SpectralResult* result) {
  session.download(from, to, session.main.mark(), overwrites(to, input) ? &result->columns_overwritten : nullptr);
}

}  // namespace

void run_job(Session& session, const EigenProblem& problem, SpectralResult* result) {
  const HostView& a = problem.a;
  const bool wants_vectors = !problem.vectors.empty();
  const Index square = square_bytes(a, wants_vectors);
  session.require_room({a.bytes(), a.bytes(), square, square, square});
  const Input input(session, a);
  const Tridiagonal reduced(session, input.scaled);
  Spectrum spectrum = Spectrum::of_tridiagonal(session, reduced.band(), wants_vectors);
  if (overwrites(problem.vectors, a)) result->backup.take(session, a);

  const std::vector<double> all = input.unscaled(spectrum.read_values());
  const auto place_after = [&](double bound) { return std::ranges::upper_bound(all, bound) - all.begin(); };
  const Range found =
      problem.places.empty() ? Range{place_after(problem.above), place_after(problem.up_to)} : problem.places;
  result->values.assign(all.begin() + found.begin, all.begin() + found.end);
  if (!wants_vectors || found.empty()) return;
  const DeviceView vectors = input.uploaded.general().col_block({0, found.size()});
  spectrum.write_vectors(Side::right, found, vectors);
  reduced.apply_q(vectors);
  deliver(session, vectors, problem.vectors.col_block({0, found.size()}), a, result);
}

void run_job(Session& session, const SingularProblem& problem, SpectralResult* result) {
  const auto& [a, u, vt] = problem;
  const Index square = square_bytes(a, !u.empty() || !vt.empty());
  session.require_room({a.bytes(), a.bytes(), triangle_bytes(a), u.bytes(), vt.bytes(), square, square, square,
                        square_bytes(a, !u.empty() && !vt.empty())});
  const Input input(session, a);
  const Bidiagonal reduced(session, input.scaled);
  const HostView& long_side = input.wide ? vt : u;
  const HostView& short_side = input.wide ? u : vt;
  Spectrum spectrum = Spectrum::of_bidiagonal(session, reduced.band(), !long_side.empty(), !short_side.empty());
  if (overwrites(u, a) || overwrites(vt, a)) result->backup.take(session, a);
  result->values = input.unscaled(spectrum.read_values());

  for (const Side side : {Side::left, Side::right}) {
    const HostView& host = side == Side::left ? long_side : short_side;
    if (host.empty()) continue;
    const DeviceView output = session.mirror(host);
    const DeviceView vectors = &host == &vt ? output.adjoint() : output;
    spectrum.write_vectors(side, {0, input.scaled.cols}, vectors);
    side == Side::left ? reduced.apply_q(false, vectors) : reduced.apply_p(false, vectors);
    deliver(session, output, host, a, result);
  }
}

// A tall A is Q U S V' P', so X = P V inverse(S) U' Q' B. For a wide one the two sides change places.
void run_job(Session& session, const MinimumNormProblem& problem, SpectralResult* result) {
  Stream& stream = session.main;
  const auto& [a, host_b, threshold] = problem;
  const Index square = square_bytes(a, true);
  session.require_room(
      {a.bytes(), a.bytes(), triangle_bytes(a), host_b.bytes(), host_b.bytes(), square, square, square, square});
  const Input input(session, a);
  const Range given{0, a.rows};
  const Range top{0, input.scaled.cols};
  const DeviceView b = session.mirror(host_b);
  fill(stream, 0, 0, b);
  stream.wait(session.arrival(session.upload(host_b.row_block(given), b.row_block(given), stream.mark())));
  const int b_exponent = magnitude_of(session, b);
  shift_exponents(stream, b, -b_exponent, b);

  const Bidiagonal reduced(session, input.scaled);
  Spectrum spectrum = Spectrum::of_bidiagonal(session, reduced.band(), true, true);
  input.wide ? reduced.apply_p(true, b.row_block(top)) : reduced.apply_q(true, b);
  result->backup.take(session, host_b.row_block(given));
  const std::vector<double> values = spectrum.read_values();
  result->values = input.unscaled(values);
  result->rank =
      std::ranges::count_if(values, [cut = threshold * values.front()](double value) { return value > cut; });

  const Range kept{0, result->rank};
  const DeviceView vectors = DeviceView::column_major(input.uploaded.memory, a.precision, top.end, kept.end, top.end);
  const Scratch coordinates(stream, a.precision, kept.end, b.cols);
  spectrum.write_vectors(input.wide ? Side::right : Side::left, kept, vectors);
  multiply(stream, 1, vectors.adjoint(), b.row_block(top), 0, coordinates);
  spectrum.write_vectors(input.wide ? Side::left : Side::right, kept, vectors, true);
  multiply(stream, 1, vectors, coordinates, 0, b.row_block(top));
  input.wide ? reduced.apply_q(false, b) : reduced.apply_p(false, b.row_block(top));

  const DeviceView x = b.row_block({0, a.cols});
  const DeviceView residual = b.row_block({a.cols, b.rows});
  shift_exponents(stream, x, b_exponent - input.exponent, x);
  shift_exponents(stream, residual, b_exponent, residual);
  if (values.front() == 0) fill(stream, 0, 0, residual);  // as LAPACK does for a zero matrix
  deliver(session, b, host_b, host_b, result);
}

}  // namespace hoist::gpu
