// Calling the built library, and OpenBLAS, by routine name in any precision:
//
//   lapack(p, "getrf", {m, n, a, a.ld(), pivots});                                  // returns info
//   blas(Api::fortran, p, "gemm", {trans('N'), trans('T'), m, n, k, alpha, a, a.ld(), ...});
//
// "orgqr" and "ormqr" become "ungqr" and "unmqr" in the complex precisions, as do their relatives.
#pragma once

#include <string>
#include <vector>

#include "tests/support/log.hpp"
#include "tests/support/matrix.hpp"

namespace hoist::test {

// A Value is passed in the routine's precision and a double in its real precision.
struct Argument {
  enum class Kind { flag, integer, scalar, real, pointer };

  Argument(char letter) : Argument(letter, letter) {}
  Argument(char letter, int c_value) : kind(Kind::flag), flag(letter), integer(c_value) {}
  Argument(int value) : kind(Kind::integer), integer(value) {}
  Argument(Value value) : kind(Kind::scalar), scalar(value) {}
  Argument(double value) : kind(Kind::real), scalar(value) {}
  Argument(void* address) : kind(Kind::pointer), pointer(address) {}
  Argument(const Matrix& matrix) : Argument(matrix.data()) {}
  Argument(std::vector<int>& integers) : Argument(integers.data()) {}

  Kind kind;
  char flag = 0;
  int integer = 0;
  Value scalar;
  void* pointer = nullptr;
};
using Arguments = std::vector<Argument>;

// BLAS flags, which CBLAS takes as enumerators. Fortran gets the letter as it is written.
Argument trans(char letter);
Argument uplo(char letter);
Argument diag(char letter);
Argument side(char letter);

enum class Api { fortran, cblas_column_major, cblas_row_major };

enum class Library { hoist, openblas };

// Handles for dlsym. Hoist is loaded globally, so OpenBLAS calls back into it as it does under LD_PRELOAD.
void* hoist_library();
void* openblas_library();

std::string routine_name(Precision p, const std::string& family);

// Plain calls, which check nothing. call_c() passes integers, flags and real scalars by value, as CBLAS and LAPACKE
// take them, and returns the function's result if it has one.
void call_fortran(void* library, Precision p, const std::string& family, Arguments arguments);
int call_c(void* library, Precision p, const std::string& symbol, Arguments arguments);

// Sets the routes that blas() and lapack() accept, as in "device|mixed". Each case starts with "device".
// With none the log is not read, and the test has to show the route in another way.
void accept_routes(const std::string& routes);

// The layout, without its fences if the call may run on the CPU.
Layout suited_to(Library library, Layout layout);

// For Hoist, these check the route in the log. lapack() appends the INFO argument and returns its value.
void blas(Api api, Precision p, const std::string& family, Arguments arguments, Library library = Library::hoist);
int lapack(Precision p, const std::string& family, Arguments arguments, Library library = Library::hoist);

// The log line of the latest blas() or lapack() call.
const LoggedCall& checked_call();

}  // namespace hoist::test
