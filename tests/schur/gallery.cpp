#include "tests/schur/gallery.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>

namespace hoist::test {
namespace {

// An entry's place, and a random value for it.
struct Entry {
  int i;
  int j;
  int n;
  Value drawn;
  Value mirrored;  // that of (j, i)
};

using Formula = Value (*)(const Entry&);

Value when(bool condition, Value value = 1) { return condition ? value : 0; }

const std::map<std::string, Formula> formulas{
    {"random", [](const Entry& e) { return e.drawn; }},
    {"zero", [](const Entry&) { return Value(); }},
    {"cyclic shift", [](const Entry& e) { return when(e.i == (e.j + 1) % e.n); }},
    {"Jordan block", [](const Entry& e) { return when(e.j == e.i, 2) + when(e.j == e.i + 1); }},
    {"lower Jordan block", [](const Entry& e) { return when(e.i == e.j + 1); }},
    {"Grcar", [](const Entry& e) { return when(e.j >= e.i && e.j <= e.i + 3) - when(e.i == e.j + 1); }},
    {"companion", [](const Entry& e) { return when(e.i == 0, e.drawn) + when(e.i == e.j + 1); }},
    {"skew-symmetric", [](const Entry& e) { return e.drawn - e.mirrored; }},
    {"skew tridiagonal", [](const Entry& e) { return when(e.i == e.j + 1) - when(e.j == e.i + 1); }},
    {"symmetric", [](const Entry& e) { return e.drawn + std::conj(e.mirrored); }},
    {"block diagonal", [](const Entry& e) { return when(e.i * e.i / (3 * e.n) == e.j * e.j / (3 * e.n), e.drawn); }},
    {"two blocks", [](const Entry& e) { return when(2 * e.i < e.n || 2 * e.j >= e.n, e.drawn); }},
    {"equal rotations",
     [](const Entry& e) { return when(e.i / 2 == e.j / 2, e.i > e.j ? -1 : 1) + when(e.j == e.i + 2); }},
    {"Markov", [](const Entry& e) { return Value(2 * std::abs(e.drawn.real()) / e.n); }},
    {"nearly triangular", [](const Entry& e) { return e.drawn * (e.i > e.j ? 1e-5 : 1) + when(e.i == e.j, 2); }},
    // Its first and last rows and columns can be isolated, once they have been found.
    {"shuffled", [](const Entry& e) {
       const auto level = [&](int k) { return k % 7 == 3 ? k - e.n : k % 7 == 5 ? k : 0; };
       return when(level(e.i) <= level(e.j), e.drawn) + when(e.i == e.j, 2);
     }}};

}  // namespace

Words general_kinds() {
  Words kinds;
  for (const auto& [kind, formula] : formulas) kinds.push_back(kind);
  return kinds;
}

Dense general_matrix(Precision p, const std::string& kind, int n) {
  const Dense drawn = random_dense(p, n, n);
  Dense a(n, n);
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < n; ++i) a(i, j) = p.round(formulas.at(kind)({i, j, n, drawn(i, j), drawn(j, i)}));
  }
  return a;
}

Dense random_schur_form(Precision p, int n, double centre) {
  Dense t = triangular(scaled(p, 1 / std::sqrt(n), random_dense(p, n, n)), 'U');
  for (int k = 0; k < n; ++k) {
    t(k, k) = p.round(centre + random_value(p));
    if (p.is_complex() || k + 1 == n || random_int(0, 3) == 0) continue;
    t(k + 1, k + 1) = t(k, k);
    t(k, k + 1) = p.round(1.1 + random_value(p));
    t(k + 1, k) = p.round(random_value(p) - 1.1);
    ++k;
  }
  return t;
}

Dense unbalanced(Dense a, int bits) {
  for (int k = 0; k < a.rows(); ++k) {
    const double factor = std::ldexp(1, random_int(0, bits));
    for (int i = 0; i < a.rows(); ++i) a(i, k) *= factor;
    for (int j = 0; j < a.rows(); ++j) a(k, j) /= factor;
  }
  return a;
}

}  // namespace hoist::test
