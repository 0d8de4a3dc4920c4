// A result often goes to memory that was never touched, and the kernel then takes longer to supply the pages, 4 KiB at
// a time, than the bus takes to supply the data. These change no contents, and it does not matter if they fail.
#pragma once

#include "gpu/view.hpp"

namespace hoist::gpu {

// Whether the column-major output `v` is large, fills its memory and has not been touched. If so it mostly asks
// for huge pages. The other half of a triangular one is included, since callers go on to mirror it.
bool advise_if_fresh(const HostView& v);

// Has the kernel supply the huge pages that begin within these columns. One thread should do so before many copy:
// threads that fault on the same huge page all clear one of their own.
void populate(const HostView& columns);

}  // namespace hoist::gpu
