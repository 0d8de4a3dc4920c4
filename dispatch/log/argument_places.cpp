#include "dispatch/log/argument_places.hpp"

namespace hoist::dispatch {
namespace {

// The routines are named without their precision, and with a space on either side.
struct Sizes {
  std::uint8_t first;
  std::uint8_t count;
  std::string_view routines;
};

constexpr Sizes sizes[] = {
    {0, 1,
     " asum axpby axpy copy dot dotc dotu gbsv gehrd getri gttrf lacgv lacn2 larfg lassq laswp nrm2 orghr "
     "poequ poequb ptcon pttrf rot scal stein sterf swap unghr "},
    {0, 2,
     " cgesv gbequ gbequb gbtrf gebrd geequ geequb gelq gelq2 gelqf geql2 geqlf geqp3 geqr geqr2 geqrf "
     "geqrfp geqrt geqrt2 geqrt3 ger gerc gerq2 gerqf geru gesv getf2 getrf getrf2 getsqrhrt gtsv lacrm "
     "lag2c lag2d lag2s lag2z lagge laghe lagsy larcm latms orgtsqr_row ptsv sgesv tplqt tplqt2 tpqrt "
     "tpqrt2 tzrzf ungtsqr_row "},
    {0, 3, " gelsd gelss gelsy ggglm gglse ggqrf ggrqf orglq orgql orgqr orgrq unglq ungql ungqr ungrq "},
    {1, 1,
     " bdsqr gbcon gbrfs gbtrs gebal gecon ggbal gtcon hbmv hecon hecon_3 heequb hemv her her2 heswapr "
     "hetrd hetrf hetrf_aa hetrf_aa_2stage hetrf_rk hetrf_rook hetri hetri2 hetri2x hetri_3 hpcon hpmv "
     "hptrd hptrf hptri langb langt lanhs lanht lanst lasrt lauum opgtr orgtr pbcon pbequ pbrfs pbstf pbsv "
     "pbtrf pbtrs pocon potf2 potrf potrf2 potri ppcon ppequ pptrf pptri pstrf pteqr sbmv spcon spmv sptrd "
     "sptrf sptri stedc steqr stev stevd sycon sycon_3 syequb symv syr syr2 syswapr sytrd sytrf sytrf_aa "
     "sytrf_aa_2stage sytrf_rk sytrf_rook sytri sytri2 sytri2x sytri_3 tpttr trexc trttp ungtr upgtr "},
    {1, 2,
     " cposv disna gbbrd gbmv gemv gerfs gesdd getrs gtrfs gttrs herfs hesv hesv_aa hesv_aa_2stage hesv_rk "
     "hesv_rook hetrs hetrs2 hetrs_3 hetrs_aa hetrs_aa_2stage hetrs_rook hprfs hpsv hptrs lacp2 lacpy "
     "lange lapmr lapmt larf larfx laset porfs posv potrs pprfs ppsv pptrs ptsvx sposv sprfs spsv sptrs "
     "syrfs sysv sysv_aa sysv_aa_2stage sysv_rk sysv_rook sytrs sytrs2 sytrs_3 sytrs_aa sytrs_aa_2stage "
     "sytrs_rook "},
    {1, 3, " gels getsls orgbr ungbr "},
    {2, 1,
     " bdsdc gbrfsx gbsvx gbsvxx gebak geev ggbak ggev ggev3 gghd3 gghrd hbev hbev_2stage hbevd "
     "hbevd_2stage hbgst hbgv hbgvd hbtrd heev heev_2stage heevd heevd_2stage hegst hetrd_2stage hpev "
     "hpevd hpgst hseqr lanhe lanhp lansp lansy larnv pbsvx pftrf pftri sbev sbev_2stage sbevd "
     "sbevd_2stage sbgst sbgv sbgvd sbtrd spev spevd spgst stebz stegr stemr stevr stevx syconv syev "
     "syev_2stage syevd syevd_2stage sygst sytrd_2stage tfttp tfttr tgexc tptri tpttf trtri trttf "},
    {2, 2,
     " gerfsx gesvd gesvx gesvxx gtsvx hemm her2k herfsx herk hesvx hesvxx hpsvx lanhb lansb larft orbdb "
     "ormhr pftrs porfsx posvx posvxx ppsvx spsvx symm syr2k syrfsx syrk sysvx sysvxx tgsyl unbdb unmhr "},
    {2, 3,
     " gemlq gemm gemm3m gemqr gemqrt ormlq ormql ormqr ormrq ormrz tpmlqt tpmqrt unmlq unmql unmqr unmrq "
     "unmrz "},
    {3, 1,
     " bdsvdx gees hbevx hbevx_2stage hbgvx heevr heevr_2stage heevx heevx_2stage hegv hegv_2stage hegvd "
     "hgeqz hpevx hpgv hpgvd lantp sbevx sbevx_2stage sbgvx spevx spgv spgvd syevr syevr_2stage syevx "
     "syevx_2stage sygv sygv_2stage sygvd tbcon tbmv tbrfs tbsv tbtrs tftri tgevc tgsna tpcon tpmv tpsv "
     "trcon trevc trevc3 trmv trsen trsna trsv "},
    {3, 2,
     " gemmt gesvdx gesvj hfrk lantb lantr opmtr orcsd2by1 ormtr sfrk tprfs tptrs trrfs trsyl trsyl3 trtrs "
     "uncsd2by1 unmtr upmtr "},
    {3, 3, " ggsvd ggsvd3 ggsvp ggsvp3 ormbr tgsja unmbr "},
    {4, 1, " geesx geevx gges gges3 ggevx hegvx hpgvx hsein spgvx sygvx tgsen "},
    {4, 2, " trmm trsm "},
    {4, 3, " larfb tprfb "},
    {5, 1, " ggesx "},
    {5, 2, " bbcsd gesvdq lascl tfsm "},
    {6, 2, " gejsv orcsd uncsd "},
};

struct Lwork {
  std::uint8_t place;
  std::string_view routines;
};

constexpr Lwork lworks[] = {
    {5, " getri "},
    {6,
     " gelqf geqlf geqrf geqrfp gerqf hetrf hetrf_aa hetrf_rook hetri2 orgtr sytrf sytrf_aa sytrf_rook "
     "sytri2 tzrzf ungtr "},
    {7,
     " gehrd gelq geqp3 geqr heev heev_2stage heevd heevd_2stage hetrf_rk hetri_3 orghr orglq orgql orgqr "
     "orgrq stedc stevd syev syev_2stage syevd syevd_2stage sytrf_rk sytri_3 unghr unglq ungql ungqr ungrq "},
    {8, " hetrd hpevd orgbr spevd sytrd ungbr "},
    {9,
     " gebrd gels getsls hesv hesv_aa hesv_rook hetrf_aa_2stage hetrs_aa orgtsqr_row sysv sysv_aa sysv_rook "
     "sytrf_aa_2stage sytrs_aa ungtsqr_row "},
    {10,
     " getsqrhrt ggqrf ggrqf hbev_2stage hbevd hbevd_2stage hegv hegv_2stage hegvd hesv_rk hpgvd "
     "sbev_2stage sbevd sbevd_2stage spgvd sygv sygv_2stage sygvd sysv_rk "},
    {11,
     " complex:gees complex:geev complex:hseqr gelsd gelss gelsy gesdd ggglm gglse hetrd_2stage ormlq ormql "
     "ormqr ormrq ormtr sytrd_2stage unmlq unmql unmqr unmrq unmtr "},
    {12,
     " gemlq gemqr gesvd gesvj hesv_aa_2stage ormbr ormhr ormrz real:gees real:geev real:hseqr "
     "sysv_aa_2stage unmbr unmhr unmrz "},
    {13, " complex:trsen hbgvd sbgvd trevc3 "},
    {14, " complex:geesx complex:ggev complex:ggev3 gghd3 real:tgexc real:trsen "},
    {15, " real:geesx real:ggev real:ggev3 "},
    {16, " gejsv heevx heevx_2stage stegr stevr syevx syevx_2stage "},
    {17,
     " complex:gges complex:gges3 complex:hgeqz heevr heevr_2stage hesvx stemr syevr syevr_2stage sysvx "
     "tgsna "},
    {18, " gesvdx orcsd2by1 real:gesvdq real:gges real:gges3 real:hgeqz uncsd2by1 "},
    {19, " complex:geevx hbevx_2stage hegvx sbevx_2stage sygvx tgsyl "},
    {20, " complex:ggesx complex:tgsen orbdb real:geevx unbdb "},
    {21, " ggsvd3 real:ggesx real:tgsen "},
    {23, " real:ggsvp3 "},
    {24, " complex:ggevx complex:ggsvp3 "},
    {25, " real:ggevx "},
    {27, " orcsd real:bbcsd uncsd "},
};

bool lists(std::string_view list, std::string_view stem, std::string_view qualifier = " ") {
  for (std::size_t at = 0; (at = list.find(stem, at + 1)) != std::string_view::npos;) {
    if (list[at + stem.size()] == ' ' && list.substr(0, at).ends_with(qualifier)) return true;
  }
  return false;
}

}  // namespace

ArgumentPlaces argument_places(std::string_view routine, bool cblas) {
  if (routine.size() < 2 || routine.find_first_of("sdcz") != 0) return {};
  const std::string_view stem = routine.substr(1);
  const char* kind = routine.find_first_of("sd") == 0 ? " real:" : " complex:";
  ArgumentPlaces places;
  for (const auto& [first, count, routines] : sizes) {
    const bool is_level1 = first == 0 && count == 1;  // the rest of CBLAS begins with the order of storage
    if (lists(routines, stem)) places = {static_cast<std::uint8_t>(first + (cblas && !is_level1 ? 1 : 0)), count};
  }
  for (const auto& [place, routines] : lworks) {
    if (lists(routines, stem) || lists(routines, stem, kind)) places.lwork = place;
  }
  return places;
}

bool is_auxiliary(std::string_view routine) {
  const ArgumentPlaces places = argument_places(routine, false);
  return places.lwork == 0 &&
         (places.sizes == 0 || (places.first_size == 0 && places.sizes == 1) || routine.substr(1).starts_with("la"));
}

}  // namespace hoist::dispatch
