// The Schur form of a Hessenberg matrix, by the multishift QR algorithm with aggressive early deflation.
#pragma once

#include "gpu/schur/window.hpp"

namespace hoist::gpu {

// T's largest entry is about 1, and outside `active` it is triangular already. Without `whole`, only the blocks on its
// diagonal come out right, with the same bits as otherwise, and Z is not used. Declines if it does not converge.
void iterate_to_schur_form(Session& session, const fallback::Library& cpu, const SchurPair& pair, Range active,
                           bool whole);

}  // namespace hoist::gpu
