#include "tests/checks/lapack.hpp"

#include <cctype>

#include "tests/support/accuracy.hpp"

namespace hoist::test {

int Lapack::call(const std::string& family, Arguments arguments) const {
  std::string context = routine_name(p, family);
  // OpenBLAS's own trtrs rejects flags in lower case, so one that may be forwarded gets none.
  const bool spells_lower = lower_case && (family != "trtrs" || suited_to(library, {}).fenced);
  for (Argument& argument : arguments) {
    if (spells_lower) argument.flag = static_cast<char>(std::tolower(argument.flag));
    if (argument.kind == Argument::Kind::flag) context += text(" %c", argument.flag);
    if (argument.kind == Argument::Kind::integer) context += text(" %d", argument.integer);
  }
  set_context(context);
  return test::lapack(p, family, std::move(arguments), library);
}

int Lapack::call_with_workspace(const std::string& family, Arguments arguments, int minimum,
                                const Arguments& last) const {
  minimum = std::max(minimum, 1);
  int length = minimum;
  if (!minimum_workspace) {
    const Matrix answer(p, Dense(1, 1));
    int info = -999;
    Arguments query = arguments;
    query.insert(query.end(), {answer, -1});
    query.insert(query.end(), last.begin(), last.end());
    query.emplace_back(&info);
    call_fortran(library == Library::hoist ? hoist_library() : openblas_library(), p, family, query);
    length = static_cast<int>(answer.read()(0, 0).real());
    CHECK(info == 0 && length >= minimum, "%s's query gave info %d and %d elements", family.c_str(), info, length);
  }
  const Matrix work = store(Dense(length, 1, {NAN, NAN}));
  arguments.insert(arguments.end(), {work, length});
  arguments.insert(arguments.end(), last.begin(), last.end());
  const int info = call(family, std::move(arguments));
  const double advice = work.read()(0, 0).real();
  CHECK(info != 0 || advice >= 1, "%s left %g in WORK(1)", family.c_str(), advice);
  return info;
}

void expect_info(const Output& output, int info) {
  CHECK(output.info == info, "info is %d, not %d", output.info, info);
}

void expect_solution(Precision p, const Dense& a, const Dense& x, const Dense& b) {
  expect_normwise_zero(p, std::sqrt(a.rows()) * frobenius_norm(a) * frobenius_norm(x), {{1, {&a, &x}}, {-1, {&b}}});
}

void expect_inverse(Precision p, const Dense& a, const Dense& inverse) {
  const Dense one = identity(a.rows(), a.rows());
  expect_normwise_zero(p, frobenius_norm(a) * frobenius_norm(inverse), {{1, {&inverse, &a}}, {-1, {&one}}});
}

}  // namespace hoist::test
