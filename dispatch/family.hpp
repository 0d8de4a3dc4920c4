// Routines that share their kernels. A family is compiled, tested and timed as a whole, in one precision at a time.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "fallback/precision.hpp"

namespace hoist::dispatch {

struct Family {
  std::string_view name;
  // Without their precision. Those that cli/trials cannot run are taken to be timed like the first.
  std::string_view routines;
  // Routines of other families whose kernels these use, besides gemm, which are tested along with them.
  std::string_view borrowed;
};

inline constexpr std::array families{
    Family{"product", "gemm symm hemm syrk herk syr2k her2k trmm gemmt", ""},
    Family{"vector", "gemv symv hemv", ""},
    Family{"triangular", "trsm trtrs trtri trcon", ""},
    Family{"lu", "getrf getrs gesv getri gecon", ""},
    Family{"cholesky", "potrf potrs posv potri lauum pocon", ""},
    Family{"qr", "geqrf gelqf orgqr ungqr orglq unglq ormqr unmqr ormlq unmlq gels", ""},
    Family{"reduction", "geqp3 gehrd", ""},
    Family{"svd", "gesdd gesvd gelsd", "geqrf"},
    Family{"eigen", "syevd heevd syev heev syevr heevr", "geqrf"},
};

// A family in one precision.
struct Unit {
  Precision precision = Precision::d;
  std::size_t family = 0;

  // The products, whose GEMM all the other families use.
  Unit base() const { return {precision, 0}; }
  // gemv and symv, which the bus can never feed as fast as the CPU computes them.
  bool is_level2() const { return family == 1; }
  std::string name() const { return letter_of(precision) + ('-' + std::string(families.at(family).name)); }
  bool operator==(const Unit&) const = default;
};

// For a name such as "dgemm". A routine that no family lists belongs to the last.
Unit unit_of(std::string_view routine);

// The names in one of a family's lists, each with the letter of the precision.
std::vector<std::string> routines_in(std::string_view list, Precision precision);

}  // namespace hoist::dispatch
