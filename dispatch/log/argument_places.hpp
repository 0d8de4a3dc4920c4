// Where any BLAS or LAPACK routine has the arguments that the summary looks at.
#pragma once

#include <cstdint>
#include <string_view>

namespace hoist::dispatch {

// Positions among the integers and addresses of a call, from 0.
struct alignas(4) ArgumentPlaces {
  std::uint8_t first_size = 0;
  std::uint8_t sizes = 0;  // such as m, n and k, which follow each other; 0 for a routine that is not known
  std::uint8_t lwork = 0;  // 0 for one that takes no workspace queries
};

// For a name such as "dtrsyl".
ArgumentPlaces argument_places(std::string_view routine, bool cblas);

// Level 1 and LAPACK's auxiliary routines, which a library calls millions of times on its own behalf.
bool is_auxiliary(std::string_view routine);

}  // namespace hoist::dispatch
