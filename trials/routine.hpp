// The routines that can be timed and checked, and one call of one of them.
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "trials/matrix.hpp"

namespace hoist::trials {

class Trial;
struct Case;

// How to try one row of dispatch/catalogue.def.
struct Recipe {
  // The letters of each flag in argument order, the default first, with a space between flags. Real forms read C as T.
  std::string_view flags;
  // The size arguments in order, out of m, n, k and r (for nrhs).
  std::string_view sizes;
  // Makes the operands, has the trial call the routine, and returns the residual.
  double (*run)(Trial&, const Case&);
  // Moves a case into the routine's domain, or returns false if its flags exclude each other.
  bool (*fit)(Case&) = nullptr;
  // The routine before it in its family does nearly the same work, so its timings serve this one too.
  bool shares_timings = false;
};

// A row whose trial is missing fails to link.
#define CPU_DRIVER(family, name, complex_name) extern const Recipe name##_trial;
#define ROUTINE(family, level, name, complex_name) CPU_DRIVER(family, name, complex_name)
#define COMPLEX_ROUTINE(family, level, name) CPU_DRIVER(family, name, name)
#include "dispatch/catalogue.def"

struct Routine : Recipe {
  std::string_view family;     // as users name it: BLAS routines go by their level
  std::string_view real_name;  // empty if the routine has no real form
  std::string_view complex_name;

  // The limits of LAPACK's own tests: 30 n eps for linear equations, and 50 n ulp for spectra.
  double residual_limit() const {
    return family == "eigen" || family == "svd" || family == "schur" || family == "pencil" ? 100 : 30;
  }
};

// Plain data, which a forked process can be sent.
struct Case {
  const Routine* routine = nullptr;
  Precision precision = Precision::d;
  std::array<char, 5> flags{};
  Index m = 0;
  Index n = 0;
  Index k = 0;  // or nrhs
  Scalar alpha = 1;
  Scalar beta = 0;
  Index padding = 0;  // what each leading dimension has beyond the rows

  std::string name() const;   // dtrsm
  std::string label() const;  // dtrsm:RUTN
  std::vector<Index> sizes() const;
  std::string shape() const;  // 300x200, or 300 if all sizes are equal
};

std::span<const Routine> all_routines();

}  // namespace hoist::trials
