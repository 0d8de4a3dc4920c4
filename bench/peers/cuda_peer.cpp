// The exported names.
#include <array>
#include <utility>

#include "bench/peers/routines.hpp"

namespace peer {
namespace {

// Every Fortran argument is a pointer. An entry point names as many as the longest routine has, and uses the first few.
template <class Parameter>
Parameter argument_at(Pointers arguments) {
  if constexpr (std::is_same_v<Parameter, Pointers>) {
    return arguments;
  } else if constexpr (std::is_reference_v<Parameter>) {
    return *static_cast<std::remove_reference_t<Parameter>*>(*arguments);
  } else {
    return static_cast<Parameter>(*arguments);
  }
}

template <class... Parameters, class... Arguments>
void forward(void (*routine)(Parameters...), Arguments... given) {
  const std::array arguments{given...};
  [&]<std::size_t... i>(std::index_sequence<i...>) {
    routine(argument_at<Parameters>(&arguments[i])...);
  }(std::index_sequence_for<Parameters...>{});
}

}  // namespace

#define PEER_EXPORT(name, ...)                                                                                    \
  extern "C" [[gnu::visibility("default")]] void name##_(                                                         \
      void* a, void* b, void* c, void* d, void* e, void* f, void* g, void* h, void* i, void* j, void* k, void* l, \
      void* m, void* n, void* o, void* p, void* q, void* r, void* s, void* t, void* u, void* v, void* w) {        \
    forward(__VA_ARGS__, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w);                    \
  }

#define PEER_EXPORT_ALL(T, P, OR, SY)                                                  \
  PEER_EXPORT(P##gemm, Routines<T>::gemm)                                              \
  PEER_EXPORT(P##syrk, Routines<T>::syrk)                                              \
  PEER_EXPORT(P##trmm, Routines<T>::triangular<false>)                                 \
  PEER_EXPORT(P##trsm, Routines<T>::triangular<true>)                                  \
  PEER_EXPORT(P##trtrs, Routines<T>::trtrs)                                            \
  PEER_EXPORT(P##trtri, Routines<T>::trtri)                                            \
  PEER_EXPORT(P##getrf, Routines<T>::getrf)                                            \
  PEER_EXPORT(P##getrs, Routines<T>::getrs)                                            \
  PEER_EXPORT(P##gesv, Routines<T>::gesv)                                              \
  PEER_EXPORT(P##getri, Routines<T>::getri)                                            \
  PEER_EXPORT(P##potrf, Routines<T>::on_triangle<Cuda<T>::potrf_size, Cuda<T>::potrf>) \
  PEER_EXPORT(P##potri, Routines<T>::on_triangle<Cuda<T>::potri_size, Cuda<T>::potri>) \
  PEER_EXPORT(P##lauum, Routines<T>::on_triangle<Cuda<T>::lauum_size, Cuda<T>::lauum>) \
  PEER_EXPORT(P##potrs, Routines<T>::posv<false>)                                      \
  PEER_EXPORT(P##posv, Routines<T>::posv<true>)                                        \
  PEER_EXPORT(P##geqrf, Routines<T>::geqrf<false>)                                     \
  PEER_EXPORT(P##gelqf, Routines<T>::geqrf<true>)                                      \
  PEER_EXPORT(OR##gqr, Routines<T>::orgqr<false>)                                      \
  PEER_EXPORT(OR##glq, Routines<T>::orgqr<true>)                                       \
  PEER_EXPORT(OR##mqr, Routines<T>::ormqr<false>)                                      \
  PEER_EXPORT(OR##mlq, Routines<T>::ormqr<true>)                                       \
  PEER_EXPORT(P##gels, Routines<T>::gels)                                              \
  PEER_EXPORT(SY##ev, Routines<T>::syev)                                               \
  PEER_EXPORT(SY##evd, Routines<T>::syevd)                                             \
  PEER_EXPORT(SY##evr, Routines<T>::syevr)                                             \
  PEER_EXPORT(P##geev, Routines<T>::geev)                                              \
  PEER_EXPORT(P##gesvd, Routines<T>::gesvd)                                            \
  PEER_EXPORT(P##gesdd, Routines<T>::gesdd)

PEER_EXPORT_ALL(float, s, sor, ssy)
PEER_EXPORT_ALL(double, d, dor, dsy)
PEER_EXPORT_ALL(cuComplex, c, cun, che)
PEER_EXPORT_ALL(cuDoubleComplex, z, zun, zhe)

}  // namespace peer
