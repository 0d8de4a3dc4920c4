#include "tests/eigen/drivers.hpp"

#include <algorithm>
#include <functional>
#include <list>

#include "tests/support/accuracy.hpp"

namespace hoist::test {
namespace {

// One of the workspaces that end a driver's arguments, with the least length that LAPACK documents.
struct Workspace {
  enum class Kind { scalar, real, integer };

  Kind kind;
  int least;
  bool has_length = true;
};
using enum Workspace::Kind;

// Integers lie in single-precision storage, which is as wide.
Precision storage_of(Precision p, const Workspace& workspace) {
  return workspace.kind == scalar ? p : workspace.kind == real ? p.real() : Precision{'s'};
}

int first_entry(Precision p, const Workspace& workspace, const Matrix& memory) {
  if (workspace.kind == integer) return *static_cast<const int*>(memory.data());
  return static_cast<int>(storage_of(p, workspace).load(memory.data()).real());
}

int call_driver(const Lapack& lapack, const std::string& family, const Arguments& leading,
                std::vector<Workspace> workspaces) {
  const Precision p = lapack.p;
  std::erase_if(workspaces, [&](const Workspace& w) { return w.kind == real && !p.is_complex(); });
  std::list<Matrix> memory;
  const auto with_workspaces = [&](bool query) {
    Arguments arguments = leading;
    memory.clear();
    for (const Workspace& w : workspaces) {
      const Dense entries(query ? 1 : std::max(w.least, 1), 1);
      arguments.emplace_back(memory.emplace_back(storage_of(p, w), entries, Part::all, Layout{.fenced = false}));
      if (w.has_length) arguments.emplace_back(query ? -1 : entries.rows());
    }
    return arguments;
  };
  if (!lapack.minimum_workspace) {
    int info = -999;
    Arguments query = with_workspaces(true);
    query.emplace_back(&info);
    call_fortran(hoist_library(), p, family, query);
    CHECK(info == 0, "%s's query gave info %d", family.c_str(), info);
    auto answer = memory.begin();
    for (Workspace& w : workspaces) {
      if (w.has_length) w.least = first_entry(p, w, *answer);
      ++answer;
    }
  }
  const int info = lapack.call(family, with_workspaces(false));
  auto used = memory.begin();
  for (const Workspace& w : workspaces) {
    CHECK(info != 0 || !w.has_length || first_entry(p, w, *used) >= 1, "%s left no length", family.c_str());
    ++used;
  }
  return info;
}

Matrix values_for(const Lapack& lapack, int count) {
  return {lapack.p.real(), Dense(count, 1, NAN), Part::all, suited_to(lapack.library, lapack.layout)};
}

// Calls a driver with its workspaces, and for a generalized problem with the type and B.
using Driver = std::function<int(Arguments flags, const Matrix& a, const Arguments& rest, std::vector<Workspace>)>;

Spectrum some_eigenpairs(const Lapack& lapack, const Driver& call, bool bisects, char job, char uplo, const Dense& a,
                         Selection part) {
  const int n = a.rows();
  const Matrix matrix = lapack.store(a, triangle_part(uplo));
  const Matrix values = values_for(lapack, n);
  const int room = part.range == 'I' ? part.last - part.first + 1 : n;
  const Matrix z = lapack.store(job == 'V' ? Dense(n, room, NAN) : Dense(1, 1));
  std::vector<int> support(2 * room);
  int found = -1;
  Arguments rest{part.above, part.up_to, part.first, part.last, 0.0, &found, values, z, z.ld()};
  if (!bisects) rest.emplace_back(support);
  const bool complex = lapack.p.is_complex();
  const std::vector<Workspace> of_syevr{{scalar, (complex ? 2 : 26) * n}, {real, 24 * n}, {integer, 10 * n}};
  const std::vector<Workspace> of_syevx{
      {scalar, (complex ? 2 : 8) * n}, {real, 7 * n, false}, {integer, 5 * n, false}, {integer, n, false}};
  const int info = call({job, part.range, uplo, n}, matrix, rest, bisects ? of_syevx : of_syevr);
  matrix.read();
  CHECK(found >= 0 && found <= room, "%d eigenvalues were found", found);
  // LAPACK leaves the supports alone if it has to fall back on inverse iteration.
  if (!bisects && job == 'V' && part.range == 'A' && n > 1 && lapack.library == Library::hoist &&
      checked_call()["route"] == "device") {
    CHECK(std::ranges::all_of(support, [&](int row) { return row >= 1 && row <= n; }), "a support is out of range");
  }
  return {info, block(values.read(), 0, 0, found, 1), job == 'V' ? block(z.read(), 0, 0, n, found) : Dense(0, 0)};
}

void expect_orthonormal_columns(Precision p, const Dense& q) {
  const Dense adjoint = op('C', q);
  const Dense one = identity(q.columns(), q.columns());
  expect_normwise_zero(p, q.rows(), {{1, {&adjoint, &q}}, {-1, {&one}}});
}

void expect_ascending(const Spectrum& result, double sign) {
  CHECK(result.info == 0, "info is %d", result.info);
  for (int i = 1; i < result.values.rows(); ++i) {
    CHECK(sign * result.values(i - 1, 0).real() <= sign * result.values(i, 0).real(), "value %d is out of order", i);
  }
}

}  // namespace

Spectrum eigen(const Lapack& lapack, const std::string& driver, char job, char uplo, const Dense& a,
               Selection selection, const Metric* metric) {
  const bool complex = lapack.p.is_complex();
  const std::string family = (complex ? "he" : "sy") + (metric != nullptr ? 'g' + driver.substr(1) : driver);
  Dense factor(0, 0);
  const Driver call = [&](Arguments arguments, const Matrix& matrix, const Arguments& rest,
                          std::vector<Workspace> workspaces) {
    const Matrix b = lapack.store(metric != nullptr ? metric->b : Dense(1, 1), triangle_part(uplo));
    arguments.insert(arguments.end(), {matrix, matrix.ld()});
    if (metric != nullptr) arguments.insert(arguments.end(), {b, b.ld()});
    if (metric != nullptr) arguments.insert(arguments.begin(), metric->type);
    arguments.insert(arguments.end(), rest.begin(), rest.end());
    const int info = call_driver(lapack, family, arguments, std::move(workspaces));
    if (metric != nullptr) factor = b.read();
    return info;
  };
  Dense given = with_nan_imaginary_diagonal(a);
  if (driver == "evr" || driver == "evx") {
    Spectrum result = some_eigenpairs(lapack, call, driver == "evx", job, uplo, given, selection);
    result.vt = factor;
    return result;
  }
  const int n = a.rows();
  const bool vectors = job == 'V';
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < j; ++i) (uplo == 'L' ? given(i, j) : given(j, i)) = NAN;
  }
  const Matrix matrix = lapack.store(given, vectors ? Part::all : triangle_part(uplo));
  const Matrix values = values_for(lapack, n);
  const int with_vectors = complex ? n * (n + 2) : 2 * n * (n + 3) + 1;
  const std::vector<Workspace> of_syev{{scalar, (complex ? 2 : 3) * n - 1}, {real, 3 * n - 2, false}};
  const std::vector<Workspace> of_syevd{{scalar, vectors ? with_vectors : (complex ? 1 : 2) * n + 1},
                                        {real, vectors ? n * (2 * n + 5) + 1 : n},
                                        {integer, vectors ? 5 * n + 3 : 1}};
  const int info = call({job, uplo, n}, matrix, {values}, driver == "ev" ? of_syev : of_syevd);
  const Dense after = matrix.read();
  return {info, values.read(), vectors ? after : Dense(0, 0), factor};
}

Spectrum svd(const Lapack& lapack, const std::string& jobs, const Dense& a) {
  const int m = a.rows();
  const int n = a.columns();
  const int size = std::min(m, n);
  const bool divides = jobs.size() == 1;
  const char job_u = divides && jobs == "O" && m < n ? 'S' : jobs.front();
  const char job_vt = divides && jobs == "O" && m >= n ? 'S' : jobs.back();
  const auto count = [&](char job, int all) { return job == 'A' ? all : job == 'N' ? 0 : size; };
  const auto own = [](char job) { return job == 'A' || job == 'S'; };
  const Matrix matrix = lapack.store(a);
  const Matrix values = values_for(lapack, size);
  const Matrix u = lapack.store(own(job_u) ? Dense(m, count(job_u, m), NAN) : Dense(1, 1));
  const Matrix vt = lapack.store(own(job_vt) ? Dense(count(job_vt, n), n, NAN) : Dense(1, 1));
  Arguments arguments{jobs.front(), m, n, matrix, matrix.ld(), values, u, u.ld(), vt, vt.ld()};
  if (!divides) arguments.insert(arguments.begin() + 1, jobs.back());

  const int longer = std::max(m, n);
  const int squares = jobs == "N" ? 0 : size * size;
  const bool complex = lapack.p.is_complex();
  const int of_gesvd = complex ? 2 * size + longer : std::max(3 * size + longer, 5 * size);
  const int of_gesdd = (complex ? 2 * squares + 2 * size : 5 * squares + 10 * size) + longer;
  std::vector<Workspace> workspaces{{scalar, divides ? of_gesdd : of_gesvd},
                                    {real, 7 * size + (squares > 0 ? 5 * squares + 2 * longer * size : 0), false}};
  if (divides) workspaces.push_back({integer, 8 * size, false});
  const int info = call_driver(lapack, divides ? "gesdd" : "gesvd", arguments, workspaces);
  const Dense after = matrix.read();
  return {info, values.read(), own(job_u) ? u.read() : block(after, 0, 0, m, count(job_u, m)),
          own(job_vt) ? vt.read() : block(after, 0, 0, count(job_vt, n), n)};
}

Spectrum gelsd(const Lapack& lapack, const Dense& a, const Dense& b, double rcond) {
  const int size = std::min(a.rows(), a.columns());
  const int longer = std::max(a.rows(), a.columns());
  const Matrix matrix = lapack.store(a);
  const Matrix x = lapack.store(extended(b, longer));
  const Matrix values = values_for(lapack, size);
  const int levels = std::max(static_cast<int>(std::log2(size / 26.0)) + 1, 0);
  const int of_tree = (62 + 8 * levels + b.columns()) * longer + 75 * b.columns() + 676;
  int rank = -1;
  const int info = call_driver(
      lapack, "gelsd", {a.rows(), a.columns(), b.columns(), matrix, matrix.ld(), x, x.ld(), values, rcond, &rank},
      {{scalar, lapack.p.is_complex() ? 2 * size + std::max(longer, size * b.columns()) : of_tree},
       {real, of_tree, false},
       {integer, (3 * levels + 11) * size, false}});
  matrix.read();
  return {info, values.read(), x.read(), {0, 0}, rank};
}

Spectrum gelss(const Lapack& lapack, const Dense& a, const Dense& b, double rcond) {
  const int size = std::min(a.rows(), a.columns());
  const int longer = std::max(a.rows(), a.columns());
  const Matrix matrix = lapack.store(a);
  const Matrix x = lapack.store(extended(b, longer));
  const Matrix values = values_for(lapack, size);
  int rank = -1;
  const int info = call_driver(
      lapack, "gelss", {a.rows(), a.columns(), b.columns(), matrix, matrix.ld(), x, x.ld(), values, rcond, &rank},
      {{scalar, 3 * size + std::max({2 * size, longer, b.columns()})}, {real, 5 * size, false}});
  return {info, values.read(), x.read(), block(matrix.read(), 0, 0, size, a.columns()), rank};
}

void expect_eigenpairs(Precision p, const Dense& a, const Spectrum& result) {
  expect_ascending(result, 1);
  const Dense& z = result.left;
  const Dense d = diagonal_matrix(result.values, z.columns(), z.columns());
  expect_normwise_zero(p, std::sqrt(a.rows()) * frobenius_norm(a), {{1, {&a, &z}}, {-1, {&z, &d}}});
  expect_orthonormal_columns(p, z);
}

void expect_svd(Precision p, const Dense& a, const Spectrum& result) {
  expect_ascending(result, -1);
  CHECK(result.values(result.values.rows() - 1, 0).real() >= 0, "a singular value is negative");
  const Dense s = diagonal_matrix(result.values, result.left.columns(), result.vt.rows());
  expect_normwise_zero(p, std::sqrt(a.rows() + a.columns()) * frobenius_norm(a),
                       {{1, {&result.left, &s, &result.vt}}, {-1, {&a}}});
  expect_orthonormal_columns(p, result.left);
  expect_orthonormal_columns(p, op('C', result.vt));
}

void expect_close(Precision p, long double scale, const Dense& a, const Dense& b) {
  CHECK(a.rows() == b.rows() && a.columns() == b.columns(), "the shapes differ");
  expect_normwise_zero(p, scale, {{1, {&a}}, {-1, {&b}}});
}

Dense diagonal_matrix(const Dense& values, int rows, int columns) {
  Dense d(rows, columns);
  for (int i = 0; i < values.rows(); ++i) d(i, i) = values(i, 0);
  return d;
}

}  // namespace hoist::test
