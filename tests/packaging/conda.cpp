#include "tests/cli/virtual_environment.hpp"
#include "tests/packaging/installation.hpp"
#include "tests/packaging/python.hpp"

namespace hoist::test {
namespace {

TEST(numpy_from_conda_forge_reaches_the_device) {
  expect_accelerated(conda_environment("numpy", {"numpy", "libblas=*=*openblas"}), "numpy.linalg", numpy_routines);
}

TEST(julia_reaches_the_device_and_keeps_its_own_openblas) {
  const std::string script = R"jl(
    using LinearAlgebra
    a, b, small = rand(150, 150), rand(150, 150), rand(9, 9)
    product(x, y) = [sum(row .* column) for row in eachrow(x), column in eachcol(y)]
    @assert a * b ≈ product(a, b) && product(a, a \ b) ≈ b && Matrix(qr(a)) ≈ a && Matrix(svd(a)) ≈ a
    @assert Matrix(eigen(Symmetric(a))) ≈ Symmetric(a) && product(small, inv(small)) ≈ I(9)
    @assert dot(im * a, a) ≈ -im * sum(abs2, a)
    for count in (1, 2)
        BLAS.set_num_threads(count)
        @assert ccall((:openblas_get_num_threads64_, "libopenblas64_"), Cint, ()) == count
    end
    @assert all(contains("test-conda"), filter(contains("openblas"), readlines("/proc/self/maps"))))jl";
  const Outcome outcome =
      expect_success(hoist_command({"run", "--early", conda_environment("julia") + "/bin/julia", "-e", script},
                                   forced({"HOIST_THRESHOLD=100", "JULIA_DEPOT_PATH=" + scratch_folder() + ':'})));
  expect_on_device(outcome.err, {"dgetrs", "dgeqrt", "dgesdd", "dsyevr"});
  expect_text(outcome.err, {"routine=dgetrf api=fortran m=9 n=9 route=cpu reason=small"});
}

TEST(julia_page_works) {
  const std::string path = installed_prefix() + "/bin:" + conda_environment("julia") + "/bin:/usr/bin:/bin";
  std::string script;
  for (const std::string& block : manual_blocks("julia.md")) script += block;
  const Outcome outcome =
      expect_success(shell(script, {}, forced({"PATH=" + path, "JULIA_DEPOT_PATH=" + scratch_folder() + ':'})));
  expect_on_device(outcome.err, {"dgemm", "dgetrf"});
}

}  // namespace
}  // namespace hoist::test
