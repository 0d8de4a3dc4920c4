// Turns what users type into cases. Bad input throws UsageError.
#pragma once

#include <string>
#include <vector>

#include "trials/routine.hpp"

namespace hoist::trials {

// Reads NAME[:FLAGS]. NAME is a routine with or without its precision, a family, blas, lapack or all. FLAGS gives the
// leading flags, with ? for every value of one, or is `all`. `precisions` limits the names that have none of their own.
// The cases have no sizes yet.
std::vector<Case> select_routines(const std::string& text, const std::string& precisions);

// Reads N, AxB or MxNxK.
std::vector<Index> parse_shape(const std::string& text);

// One number sets every size. Two are the routine's first two size arguments. Three are m, n, and k or nrhs.
Case with_shape(Case call, const std::vector<Index>& shape);

// "gemm", or "syev/heev".
std::string describe_names(const Routine& routine);

// A table of the families with their routines and flags.
std::string describe_routines();

}  // namespace hoist::trials
