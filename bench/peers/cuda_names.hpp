// cuBLAS's and cuSOLVER's functions by scalar type, under their real names.
#pragma once

#include <cublas_v2.h>
#include <cusolverDn.h>

namespace peer {

template <class T>
struct Cuda;

#define PEER_SOLVER(name, function)      \
  static constexpr auto name = function; \
  static constexpr auto name##_size = function##_bufferSize;

#define PEER_NAMES(T, R, TYPE, P, GQR, MQR, EVD)        \
  template <>                                           \
  struct Cuda<T> {                                      \
    using Real = R;                                     \
    static constexpr cudaDataType type = TYPE;          \
    static constexpr auto gemm = cublas##P##gemm_v2;    \
    static constexpr auto trmm = cublas##P##trmm_v2;    \
    static constexpr auto trsm = cublas##P##trsm_v2;    \
    static constexpr auto syrk = cublas##P##syrk_v2;    \
    static constexpr auto geam = cublas##P##geam;       \
    static constexpr auto getrs = cusolverDn##P##getrs; \
    static constexpr auto potrs = cusolverDn##P##potrs; \
    PEER_SOLVER(getrf, cusolverDn##P##getrf)            \
    PEER_SOLVER(potrf, cusolverDn##P##potrf)            \
    PEER_SOLVER(potri, cusolverDn##P##potri)            \
    PEER_SOLVER(lauum, cusolverDn##P##lauum)            \
    PEER_SOLVER(geqrf, cusolverDn##P##geqrf)            \
    PEER_SOLVER(orgqr, cusolverDn##P##GQR)              \
    PEER_SOLVER(ormqr, cusolverDn##P##MQR)              \
    PEER_SOLVER(syevd, cusolverDn##P##EVD)              \
    PEER_SOLVER(syevdx, cusolverDn##P##EVD##x)          \
    PEER_SOLVER(gesvd, cusolverDn##P##gesvd)            \
  };

PEER_NAMES(float, float, CUDA_R_32F, S, orgqr, ormqr, syevd)
PEER_NAMES(double, double, CUDA_R_64F, D, orgqr, ormqr, syevd)
PEER_NAMES(cuComplex, float, CUDA_C_32F, C, ungqr, unmqr, heevd)
PEER_NAMES(cuDoubleComplex, double, CUDA_C_64F, Z, ungqr, unmqr, heevd)

}  // namespace peer
