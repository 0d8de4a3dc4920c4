#include "tests/checks/level3.hpp"

#include <dlfcn.h>

#include <cctype>

#include "tests/support/accuracy.hpp"

namespace hoist::test {
namespace {

std::string transposes(Precision p, const Level3& call) {
  if (call.is_symmetric_product()) return "N";
  if (call.is_rank_update() && p.is_complex()) return {'N', call.mirror()};
  return "NTC";
}

char pick_letter(const std::string& letters) { return letters[random_int(0, static_cast<int>(letters.size()) - 1)]; }

int output_rows(const Level3& call) { return call.has_triangular_output() ? call.n : call.m; }

int inner_length(const Level3& call) {
  if (call.has_side()) return call.side == 'L' ? call.m : call.n;
  return call.routine.ends_with("2k") ? 2 * call.k : call.k;
}

Dense random_before_op(Precision p, char trans, int rows, int columns) {
  return trans == 'N' ? random_dense(p, rows, columns) : random_dense(p, columns, rows);
}

std::string describe(Precision p, const Level3& call) {
  return text("%c%s m=%d n=%d k=%d side=%c uplo=%c trans=%c%c diag=%c alpha=%g%+gi beta=%g%+gi api=%d padding=%d",
              p.letter, call.routine.c_str(), call.m, call.n, call.k, call.side, call.uplo, call.trans_a, call.trans_b,
              call.diag, call.alpha.real(), call.alpha.imag(), call.beta.real(), call.beta.imag(),
              static_cast<int>(call.api), call.layout.padding);
}

Arguments leading_arguments(const Level3& call) {
  const auto spelled = [&](char letter) { return call.lower_case ? static_cast<char>(std::tolower(letter)) : letter; };
  const Argument which_side = side(spelled(call.side));
  const Argument triangle = uplo(spelled(call.uplo));
  const Argument op_a = trans(spelled(call.trans_a));
  const Argument op_b = trans(spelled(call.trans_b));
  if (call.is_triangular()) return {which_side, triangle, op_a, diag(spelled(call.diag)), call.m, call.n};
  if (call.is_symmetric_product()) return {which_side, triangle, call.m, call.n};
  if (call.is_rank_update()) return {triangle, op_a, call.n, call.k};
  if (call.routine == "gemmt") return {triangle, op_a, op_b, call.n, call.k};
  return {op_a, op_b, call.m, call.n, call.k};
}

Dense stored_output(const Level3& call, const Dense& c) {
  if ((call.is_triangular() ? call.alpha : call.beta) == 0.0) return {c.rows(), c.columns(), {NAN, NAN}};
  // A call that has nothing to add and nothing to scale leaves the diagonal as it is.
  const bool does_nothing = call.beta == 1.0 && (call.alpha == 0.0 || call.k == 0);
  return call.has_real_output_diagonal() && !does_nothing ? with_nan_imaginary_diagonal(c) : c;
}

// A quick return is OpenBLAS's, whose AVX-512 kernels for small real products read A and B whatever alpha is.
bool is_read_by_openblas(Precision p, const Level3& call) {
  return call.routine == "gemm" && !p.is_complex() && call.beta == 1.0 && 1.0 * call.m * call.n * call.k <= 1e6;
}

// gemmt's other triangle is not the mirror of the computed one, so the judge is given the right values there.
Dense completed_gemmt(const Level3& call, const Factors& factors, const Dense& c, Dense result) {
  const Dense whole = product(factors.left, factors.right);
  for (int j = 0; j < call.n; ++j) {
    const auto [first, end] = rows_in(transposed(triangle_part(call.uplo, 'U')), j, call.n);
    for (int i = first; i < end; ++i) result(i, j) = call.alpha * whole(i, j) + call.beta * c(i, j);
  }
  return result;
}

}  // namespace

Part Level3::part_of_a() const { return has_side() ? triangle_part(uplo, is_triangular() ? diag : 'N') : Part::all; }

Part Level3::part_of_c() const { return has_triangular_output() ? triangle_part(uplo) : Part::all; }

Words level3_routines(Precision p) {
  Words routines{"gemm", "symm", "syrk", "syr2k", "trmm", "trsm"};
  if (p.is_complex()) routines.insert(routines.end(), {"hemm", "herk", "her2k"});
  if (dlsym(hoist_library(), "dgemmt_") != nullptr && dlsym(openblas_library(), "dgemmt_") != nullptr) {
    routines.emplace_back("gemmt");
  }
  return routines;
}

Level3 random_level3(Precision p, const std::string& routine, int m, int n, int k) {
  Level3 call{routine, m, n, k, pick({'L', 'R'}), pick({'L', 'U'})};
  call.trans_a = pick_letter(transposes(p, call));
  call.trans_b = pick_letter("NTC");
  call.diag = pick({'N', 'U'});
  call.alpha = pick<Value>({1, -1, random_value(p), random_value(p)});
  call.beta = pick<Value>({0, 1, random_value(p), random_value(p)});
  if (routine == "herk") call.alpha.imag(0);
  if (call.has_real_output_diagonal()) call.beta.imag(0);
  call.api = pick({Api::fortran, Api::cblas_column_major, Api::cblas_row_major});
  call.layout.padding = pick({0, 1, 3, 64});
  return call;
}

std::vector<Level3> with_every_flag(Precision p, const Level3& call) {
  std::vector<Level3> calls{call};
  const auto vary = [&](char Level3::* flag, const std::string& letters) {
    for (const Level3& each : std::exchange(calls, {})) {
      for (const char letter : letters) {
        calls.push_back(each);
        calls.back().*flag = letter;
      }
    }
  };
  vary(&Level3::trans_a, transposes(p, call));
  if (call.routine.starts_with("gemm")) vary(&Level3::trans_b, "NTC");
  if (call.routine != "gemm") vary(&Level3::uplo, "LU");
  if (call.has_side()) vary(&Level3::side, "LR");
  if (call.is_triangular()) vary(&Level3::diag, "NU");
  return calls;
}

Operands random_operands(Precision p, const Level3& call) {
  const int m = output_rows(call);
  const int order = inner_length(call);
  Operands operands{{0, 0}, {0, 0}, random_dense(p, m, call.n)};
  if (call.has_side()) {
    operands.a = call.routine == "trsm" ? random_triangles(p, order) : random_dense(p, order, order);
  } else {
    operands.a = random_before_op(p, call.trans_a, m, call.k);
  }
  if (call.routine.starts_with("gemm")) operands.b = random_before_op(p, call.trans_b, call.k, call.n);
  if (call.routine.ends_with("2k")) operands.b = random_before_op(p, call.trans_a, m, call.k);
  if (call.is_symmetric_product()) operands.b = random_dense(p, m, call.n);
  if (call.is_rank_update()) operands.c = mirrored(std::move(operands.c), call.uplo, call.mirror());
  if (call.b_is_a) operands.b = operands.a;
  return operands;
}

Factors factors_of(const Level3& call, const Dense& a, const Dense& b, const Dense& in_place) {
  if (call.has_side()) {
    Factors factors = call.is_triangular() ? Factors{op(call.trans_a, triangular(a, call.uplo, call.diag)), in_place}
                                           : Factors{mirrored(a, call.uplo, call.mirror()), b};
    if (call.side == 'R') std::swap(factors.left, factors.right);
    return factors;
  }
  if (!call.is_rank_update()) return {op(call.trans_a, a), op(call.trans_b, b)};
  const Dense& second = call.has_b() ? b : a;
  return call.trans_a == 'N' ? Factors{a, op(call.mirror(), second)} : Factors{op(call.mirror(), a), second};
}

Dense run_level3(Precision p, const Level3& call, const Operands& operands, Library library) {
  set_context(describe(p, call));
  Layout layout = suited_to(library, call.layout);
  layout.row_major = call.api == Api::cblas_row_major;
  const bool hermitian_a = call.routine == "hemm" && !call.b_is_a;
  const Matrix a(p, hermitian_a ? with_nan_imaginary_diagonal(operands.a) : operands.a,
                 call.b_is_a ? Part::all : call.part_of_a(), layout);
  const Matrix own_b(p, operands.b, Part::all, layout);
  const Matrix& b = call.b_is_a ? a : own_b;
  const Matrix c(p, stored_output(call, operands.c), call.part_of_c(), layout);
  const bool may_be_read = call.alpha != 0.0 || is_read_by_openblas(p, call);
  for (const Matrix* input : {&a, &b}) may_be_read ? input->freeze() : input->hide();

  Arguments arguments = leading_arguments(call);
  arguments.insert(arguments.end(), {call.routine == "herk" ? Argument(call.alpha.real()) : call.alpha, a, a.ld()});
  if (call.has_b()) arguments.insert(arguments.end(), {b, b.ld()});
  if (!call.is_triangular())
    arguments.push_back(call.has_real_output_diagonal() ? Argument(call.beta.real()) : call.beta);
  arguments.insert(arguments.end(), {c, c.ld()});
  blas(call.api, p, call.routine, arguments, library);
  return c.read();
}

void expect_level3_result(Precision p, const Level3& call, const Operands& operands, const Dense& result) {
  const int length = inner_length(call);
  const auto& [a, b, c] = operands;
  if (call.routine == "trsm") {
    const auto [left, right] = factors_of(call, a, b, result);
    return expect_componentwise_zero(p, length, {{1, {&left, &right}}, {-call.alpha, {&c}}});
  }
  const Factors first = factors_of(call, a, b, c);
  const bool twice = call.routine.ends_with("2k");
  const Factors second = twice ? factors_of(call, b, a, c) : Factors{{0, 0}, {0, 0}};
  const Value second_alpha = call.mirror() == 'C' ? std::conj(call.alpha) : call.alpha;
  for (int i = 0; call.has_real_output_diagonal() && i < call.n; ++i) {
    CHECK(result(i, i).imag() == 0, "diagonal entry %d has the imaginary part %g", i, result(i, i).imag());
  }
  const Dense whole = call.is_rank_update()     ? mirrored(result, call.uplo, call.mirror())
                      : call.routine == "gemmt" ? completed_gemmt(call, first, c, result)
                                                : result;
  expect_componentwise_zero(p, length,
                            {{call.alpha, {&first.left, &first.right}},
                             {twice ? second_alpha : 0, {&second.left, &second.right}},
                             {call.is_triangular() ? 0 : call.beta, {&c}},
                             {-1, {&whole}}});
}

Dense check_level3(Precision p, const Level3& call, const Operands& operands) {
  Dense result = run_level3(p, call, operands);
  expect_level3_result(p, call, operands, result);
  return result;
}

Dense check_level3(Precision p, const Level3& call) { return check_level3(p, call, random_operands(p, call)); }

}  // namespace hoist::test
