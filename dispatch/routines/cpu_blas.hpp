// Views back into BLAS calls, for the pieces of a call that the CPU does.
#pragma once

#include "fallback/library.hpp"
#include "gpu/jobs/problems.hpp"

namespace hoist::dispatch {

void multiply_on_cpu(const fallback::Library& cpu, const gpu::Product& product);
void solve_on_cpu(const fallback::Library& cpu, const gpu::Solve& problem);

// A view's arguments to a Fortran routine.
inline const void* data_of(const HostView& v) { return address_of(v); }
inline Index leading_of(const HostView& v) { return std::max<Index>({v.leading(), v.by_rows ? v.cols : v.rows, 1}); }
inline char trans_of(const HostView& v) { return !v.by_rows ? 'N' : v.conjugate != 0 ? 'C' : 'T'; }
inline char uplo_of(const HostView& v) { return (v.part == Part::lower) != v.by_rows ? 'L' : 'U'; }
inline char diag_of(const HostView& v) { return v.diagonal == Diagonal::unit ? 'U' : 'N'; }

}  // namespace hoist::dispatch
