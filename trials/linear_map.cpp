#include "trials/linear_map.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

namespace hoist::trials {
namespace {

using Wide = std::complex<long double>;

// Without the recovery of infinities that makes the library's product several times slower.
Wide times(Wide a, Wide b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

Entry scaled(Scalar alpha, const Entry& x) { return {times(alpha, x.value), std::norm(alpha) * x.weight}; }

Probe conjugated(Probe x) {
  for (Entry& entry : x) entry.value = std::conj(entry.value);
  return x;
}

// sum += a . x. A real matrix only ever meets real vectors.
template <class Real, bool has_two_parts>
void add_products(const std::byte* first, Index stride, const Entry* x, Index count, Entry& sum) {
  long double re = 0;
  long double im = 0;
  double weight = 0;
  for (Index i = 0; i < count; ++i) {
    const auto* a = reinterpret_cast<const Real*>(first + i * stride);
    re += a[0] * x[i].value.real();
    double square = double{a[0]} * a[0];
    if constexpr (has_two_parts) {
      re -= a[1] * x[i].value.imag();
      im += a[0] * x[i].value.imag() + a[1] * x[i].value.real();
      square += double{a[1]} * a[1];
    }
    weight += square * x[i].weight;
  }
  sum = {sum.value + Wide(re, im), sum.weight + weight};
}

Probe multiply(const Matrix& a, Band part, const Probe& x, bool transposed) {
  const Precision precision = a.precision;
  constexpr std::array by_precision{add_products<float, false>, add_products<double, false>, add_products<float, true>,
                                    add_products<double, true>};
  const auto add = by_precision.at(std::to_underlying(precision));
  Index outputs = a.rows;
  Index inputs = a.cols;
  Index output_stride = size_of(precision);
  Index input_stride = a.ld * size_of(precision);
  Index run = 8;  // Columns that are read side by side. More would evict each other from the cache.
  if (transposed) {
    std::swap(outputs, inputs);
    std::swap(output_stride, input_stride);
    part = {-part.last, -part.first};
    run = inputs;
  }
  Probe y(outputs);
  parallel_for(outputs, inputs, [&](Index begin, Index end) {
    for (Index start = 0; start < inputs; start += run) {
      const Index stop = std::min(start + run, inputs);
      for (Index i = std::max(begin, start - part.last); i < std::min(end, stop - part.first); ++i) {
        const Index from = std::max(start, i + part.first);
        const Index to = std::min(stop, i + part.last + 1);
        add(a.data + i * output_stride + from * input_stride, input_stride, &x[from], to - from, y[i]);
      }
    }
  });
  return y;
}

// x -= tau v (v^H x), where v is 1 at `first` and zero above it.
void reflect(const std::vector<Scalar>& v, Index first, Scalar tau, Probe& x) {
  const auto order = static_cast<Index>(x.size());
  Wide projection = 0;
  for (Index i = first; i < order; ++i) projection += times(std::conj(v[i]), x[i].value);
  projection = times(tau, projection);
  for (Index i = first; i < order; ++i) x[i].value -= times(v[i], projection);
}

double total_weight(const Probe& x) {
  long double sum = 0;
  for (const Entry& entry : x) sum += entry.weight;
  return static_cast<double>(sum);
}

// No entry is near zero, so no column escapes, and no two are equal, so no exchange of columns does.
Probe random_probe(Index size) {
  Probe x(size);
  for (Index i = 0; i < size; ++i) {
    const double drawn = uniform(0, i);
    x[i] = {drawn + std::copysign(0.5, drawn), 1};
  }
  return x;
}

}  // namespace

LinearMap band(const Matrix& a, Band part) {
  return {a.rows, a.cols, [=](const Probe& x, bool transposed) { return multiply(a, part, x, transposed); }};
}

LinearMap triangle(const Matrix& a, char uplo, char diag) {
  const LinearMap stored = band(a, Band::triangle(uplo, diag == 'U'));
  return diag == 'U' ? stored + identity(a.rows, a.cols) : stored;
}

LinearMap mirrored(const Matrix& a, char uplo, char mirror) {
  return triangle(a, uplo) + op(mirror, band(a, Band::triangle(uplo, true)));
}

LinearMap identity(Index rows, Index cols) {
  return {rows, cols, [=](Probe x, bool transposed) {
            x.resize(transposed ? cols : rows);
            return x;
          }};
}

LinearMap diagonal(const Matrix& column) {
  return {column.rows, column.rows, [=](Probe x, bool) {
            for (Index i = 0; i < column.rows; ++i) x[i] = scaled(column.at(i), x[i]);
            return x;
          }};
}

LinearMap permutation(Index order, const std::vector<int>& pivots) {
  const auto count = static_cast<Index>(pivots.size());
  for (Index i = 0; i < count; ++i) {
    if (pivots[i] <= i || pivots[i] > order) throw std::runtime_error("a pivot is out of range");
  }
  return {order, order, [=](Probe x, bool transposed) {
            for (Index step = 0; step < count; ++step) {
              const Index i = transposed ? step : count - 1 - step;
              std::swap(x[i], x[pivots[i] - 1]);
            }
            return x;
          }};
}

// The same order as a run of interchanges. A column that has been moved is found by following them.
LinearMap reordering(std::vector<int> order) {
  for (int j = 0; j < std::ssize(order); ++j) {
    for (int steps = 0; order[j] >= 1 && order[j] <= j && steps < j; ++steps) order[j] = order[order[j] - 1];
  }
  return permutation(std::ssize(order), order);
}

LinearMap reflectors(const Matrix& a, const Matrix& tau, bool in_rows) {
  const Index order = in_rows ? a.cols : a.rows;
  return {order, order, [=](Probe x, bool transposed) {
            const double mean_weight = total_weight(x) / static_cast<double>(order);
            std::vector<Scalar> v(order);
            for (Index step = 0; step < tau.rows; ++step) {
              const Index j = transposed ? step : tau.rows - 1 - step;
              v[j] = 1;
              for (Index i = j + 1; i < order; ++i) {
                const Scalar stored = in_rows ? a.at(j, i) : a.at(i, j);
                v[i] = in_rows == transposed ? stored : std::conj(stored);
              }
              reflect(v, j, tau.at(j), x);
            }
            for (Entry& entry : x) entry.weight = mean_weight;
            return x;
          }};
}

LinearMap op(char trans, const LinearMap& a) {
  if (trans == 'N') return a;
  return {a.cols, a.rows, [=](Probe x, bool transposed) {
            if (trans == 'T') return a.apply(std::move(x), !transposed);
            return conjugated(a.apply(conjugated(std::move(x)), !transposed));
          }};
}

LinearMap operator*(const LinearMap& a, const LinearMap& b) {
  return {a.rows, b.cols, [=](Probe x, bool transposed) {
            return (transposed ? b : a).apply((transposed ? a : b).apply(std::move(x), transposed), transposed);
          }};
}

LinearMap operator*(Scalar alpha, const LinearMap& a) {
  return {a.rows, a.cols, [=](Probe x, bool transposed) {
            if (alpha == 0.0) return Probe(transposed ? a.cols : a.rows);
            for (Entry& entry : x) entry = scaled(alpha, entry);
            return a.apply(std::move(x), transposed);
          }};
}

LinearMap operator+(const LinearMap& a, const LinearMap& b) {
  return {a.rows, a.cols, [=](const Probe& x, bool transposed) {
            Probe sum = a.apply(x, transposed);
            const Probe term = b.apply(x, transposed);
            for (std::size_t i = 0; i < sum.size(); ++i) {
              sum[i] = {sum[i].value + term[i].value, sum[i].weight + term[i].weight};
            }
            return sum;
          }};
}

double relative_difference(const LinearMap& reference, const LinearMap& other) {
  const Probe x = random_probe(reference.cols);
  const Probe expected = reference.apply(x, false);
  const Probe found = other.apply(x, false);
  double difference = 0;
  double weight = 0;
  for (Index i = 0; i < reference.rows; ++i) {
    const double gap = std::abs(Scalar(expected[i].value - found[i].value));
    if (!std::isfinite(gap) || !std::isfinite(expected[i].weight)) return INFINITY;
    difference = std::max(difference, gap);
    weight = std::max(weight, expected[i].weight);
  }
  return difference == 0 ? 0 : difference / std::sqrt(weight);
}

double frobenius_norm(const LinearMap& a) { return std::sqrt(total_weight(a.apply(random_probe(a.cols), false))); }

}  // namespace hoist::trials
