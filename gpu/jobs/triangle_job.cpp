#include "gpu/jobs/triangle_job.hpp"

#include "gpu/blas/multiply.hpp"
#include "gpu/lapack/triangle.hpp"

namespace hoist::gpu {

void run_job(Session& session, const TriangleFunction& problem, Index* columns_written) {
  session.require_room({problem.l.bytes(), problem.l.bytes()});
  DeviceView spare = session.allocate_like(problem.l);
  DeviceView l = session.bring(problem.l);
  if (problem.inverse) {
    invert_lower(session.main, l, spare);
    std::swap(l, spare);
  }
  if (problem.gram) {
    multiply(session.main, 1, l.adjoint(), l, 0, spare.triangle(Part::lower, Diagonal::real));
    std::swap(l, spare);
  }
  session.download(l, problem.l, session.main.mark(), columns_written);
}

}  // namespace hoist::gpu
