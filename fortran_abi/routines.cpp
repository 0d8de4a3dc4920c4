#include "fortran_abi/routines.hpp"

#include "fortran_abi/blas.hpp"
#include "fortran_abi/entry_point.hpp"
#include "fortran_abi/lapack.hpp"
#include "fortran_abi/spectral.hpp"

namespace hoist::abi {
namespace {

using fallback::Naming;

// Each name needs a function of its own, since nothing else tells an entry point who it is.
template <template <Precision, Naming> class Function>
Entry entry_of(Precision precision, Naming naming) {
  constexpr std::size_t namings = fallback::naming_count;
  return [&]<std::size_t... i>(std::index_sequence<i...>) {
    const std::array entries{
        Entry{reinterpret_cast<void*>(&Function<Precision(i / namings), Naming(i % namings)>::call),
              &Function<Precision(i / namings), Naming(i % namings)>::binding}...};
    return entries.at(static_cast<std::size_t>(precision) * namings + static_cast<std::size_t>(naming));
  }
  (std::make_index_sequence<all_precisions.size() * namings>());
}

struct Family {
  std::array<const char*, 4> names;
  Entry (*fortran)(Precision, Naming);
  Entry (*cblas)(Precision, Naming) = nullptr;
  bool level2 = false;
};

template <auto describe>
constexpr Family lapack(const char* s, const char* d, const char* c = "", const char* z = "") {
  return {{s, d, c, z}, entry_of<EntryPoint<describe>::template Fortran>};
}

template <auto describe, int level = 3>
constexpr Family blas(const char* s, const char* d, const char* c = "", const char* z = "") {
  return {{s, d, c, z},
          entry_of<EntryPoint<describe>::template Fortran>,
          entry_of<EntryPoint<describe>::template Cblas>,
          level == 2};
}

// One row a line: exports.cmake reads the names from here.
constexpr std::array families{
    blas<gemm>("sgemm", "dgemm", "cgemm", "zgemm"),
    blas<gemmt>("sgemmt", "dgemmt", "cgemmt", "zgemmt"),
    blas<symm<false>>("ssymm", "dsymm", "csymm", "zsymm"),
    blas<symm<true>>("chemm", "zhemm"),
    blas<syrk<false>>("ssyrk", "dsyrk", "csyrk", "zsyrk"),
    blas<syrk<true>>("cherk", "zherk"),
    blas<syr2k<false>>("ssyr2k", "dsyr2k", "csyr2k", "zsyr2k"),
    blas<syr2k<true>>("cher2k", "zher2k"),
    blas<triangular<false>>("strmm", "dtrmm", "ctrmm", "ztrmm"),
    blas<triangular<true>>("strsm", "dtrsm", "ctrsm", "ztrsm"),
    blas<gemv, 2>("sgemv", "dgemv", "cgemv", "zgemv"),
    blas<symv<false>, 2>("ssymv", "dsymv"),
    blas<symv<true>, 2>("chemv", "zhemv"),
    lapack<getrf>("sgetrf", "dgetrf", "cgetrf", "zgetrf"),
    lapack<getrs>("sgetrs", "dgetrs", "cgetrs", "zgetrs"),
    lapack<gesv>("sgesv", "dgesv", "cgesv", "zgesv"),
    lapack<getri>("sgetri", "dgetri", "cgetri", "zgetri"),
    lapack<potrf>("spotrf", "dpotrf", "cpotrf", "zpotrf"),
    lapack<potrs>("spotrs", "dpotrs", "cpotrs", "zpotrs"),
    lapack<posv>("sposv", "dposv", "cposv", "zposv"),
    lapack<potri>("spotri", "dpotri", "cpotri", "zpotri"),
    lapack<lauum>("slauum", "dlauum", "clauum", "zlauum"),
    lapack<trtrs>("strtrs", "dtrtrs", "ctrtrs", "ztrtrs"),
    lapack<trtri>("strtri", "dtrtri", "ctrtri", "ztrtri"),
    lapack<geqrf<false>>("sgeqrf", "dgeqrf", "cgeqrf", "zgeqrf"),
    lapack<geqrf<true>>("sgelqf", "dgelqf", "cgelqf", "zgelqf"),
    lapack<orgqr<false>>("sorgqr", "dorgqr", "cungqr", "zungqr"),
    lapack<orgqr<true>>("sorglq", "dorglq", "cunglq", "zunglq"),
    lapack<ormqr<false>>("sormqr", "dormqr", "cunmqr", "zunmqr"),
    lapack<ormqr<true>>("sormlq", "dormlq", "cunmlq", "zunmlq"),
    lapack<gels>("sgels", "dgels", "cgels", "zgels"),
    lapack<geqp3>("sgeqp3", "dgeqp3"),
    lapack<complex_geqp3>("cgeqp3", "zgeqp3"),
    lapack<gehrd>("sgehrd", "dgehrd", "cgehrd", "zgehrd"),
    lapack<gecon>("sgecon", "dgecon", "cgecon", "zgecon"),
    lapack<pocon>("spocon", "dpocon", "cpocon", "zpocon"),
    lapack<trcon>("strcon", "dtrcon", "ctrcon", "ztrcon"),
    lapack<syev>("ssyev", "dsyev"),
    lapack<heev>("cheev", "zheev"),
    lapack<syevd>("ssyevd", "dsyevd"),
    lapack<heevd>("cheevd", "zheevd"),
    lapack<syevr>("ssyevr", "dsyevr"),
    lapack<heevr>("cheevr", "zheevr"),
    lapack<gesvd>("sgesvd", "dgesvd"),
    lapack<complex_gesvd>("cgesvd", "zgesvd"),
    lapack<gesdd>("sgesdd", "dgesdd"),
    lapack<complex_gesdd>("cgesdd", "zgesdd"),
    lapack<gelsd>("sgelsd", "dgelsd"),
    lapack<complex_gelsd>("cgelsd", "zgelsd"),
};

}  // namespace

std::pair<Entry, const char*> find_entry(std::string_view name, bool cblas, Naming naming) {
  for (const Family& family : families) {
    const auto* routine = std::ranges::find(family.names, name);
    const auto make = cblas ? family.cblas : family.fortran;
    if (routine == family.names.end() || make == nullptr) continue;
    Entry entry = make(*std::ranges::find(all_precisions, name.front(), letter_of), naming);
    entry.level2 = family.level2;
    return {entry, *routine};
  }
  return {};
}

}  // namespace hoist::abi
