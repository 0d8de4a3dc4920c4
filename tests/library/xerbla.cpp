// Bad arguments reach the application's xerbla_ exactly as they do with OpenBLAS.
#include <dlfcn.h>

#include <algorithm>
#include <csetjmp>

#include "dispatch/catalogue.hpp"
#include "tests/checks/routines.hpp"

namespace hoist::test {
namespace {

std::string complaints;
void (*leave_xerbla)() = nullptr;

struct Signature {
  const char* family;
  // T, U, S, D: flags. #: a size or leading dimension. i: an increment. a, r: a scalar, a real one. *: an array.
  // p: pivots. w: WORK and LWORK. The letters A, B, E, N, O and V stand for themselves, 1 for a first index, z for an
  // array of zeros, and L for a length that is ample. What is in brackets is only in the complex forms, and in braces
  // only in the real ones.
  const char* arguments;
  bool complex_only = false;
};

constexpr Signature blas_signatures[] = {
    {"gemm", "TT###a*#*#a*#"}, {"symm", "SU##a*#*#a*#"},        {"hemm", "SU##a*#*#a*#", true},
    {"syrk", "UT##a*#a*#"},    {"herk", "UT##r*#r*#", true},    {"syr2k", "UT##a*#*#a*#"},
    {"trmm", "SUTD##a*#*#"},   {"her2k", "UT##a*#*#r*#", true}, {"trsm", "SUTD##a*#*#"},
    {"gemv", "T##a*#*ia*i"},   {"gemmt", "UTT##a*#*#a*#"},      {"hemv", "U#a*#*ia*i"},
};

constexpr Signature lapack_signatures[] = {
    {"getrf", "##*#p"},
    {"getrs", "T##*#p*#"},
    {"gesv", "##*#p*#"},
    {"getri", "#*#pw"},
    {"potrf", "U#*#"},
    {"potrs", "U##*#*#"},
    {"posv", "U##*#*#"},
    {"potri", "U#*#"},
    {"lauum", "U#*#"},
    {"trtrs", "UTD##*#*#"},
    {"trtri", "UD#*#"},
    {"geqrf", "##*#*w"},
    {"gelqf", "##*#*w"},
    {"orgqr", "###*#*w"},
    {"orglq", "###*#*w"},
    {"ormqr", "ST###*#**#w"},
    {"ormlq", "ST###*#**#w"},
    {"geqlf", "##*#*w"},
    {"orgql", "###*#*w"},
    {"ormql", "ST###*#**#w"},
    {"gerqf", "##*#*w"},
    {"orgrq", "###*#*w"},
    {"ormrq", "ST###*#**#w"},
    {"geqrt", "###*#*#*"},
    {"gemqrt", "ST####*#*#*#*"},
    {"sytrf", "U#*#pw"},
    {"sysv", "U##*#p*#w"},
    {"sytrs", "U##*#p*#"},
    {"sytrs2", "U##*#p*#*"},
    {"sytri", "U#*#p*"},
    {"sytri2", "U#*#p*L"},
    {"sycon", "U#*#pr**{z}"},
    {"hetrf", "U#*#pw", true},
    {"hesv", "U##*#p*#w", true},
    {"hetrs", "U##*#p*#", true},
    {"hetrs2", "U##*#p*#*", true},
    {"hetri", "U#*#p*", true},
    {"hetri2", "U#*#p*L", true},
    {"hecon", "U#*#pr**{z}", true},
    {"pstrf", "U#*#zzr*"},
    {"heevx", "VAU#*#rr1#rz**#*L[*]zz"},
    {"hegv", "1VU#*#*#**L[*]"},
    {"hegvd", "1VU#*#*#**L[*L]zL"},
    {"hegvx", "1VAU#*#*#rr1#rz**#*L[*]zz"},
    {"hegst", "1U#*#*#"},
    {"gelss", "###*#*#*rz*L[*]"},
    {"gels", "T###*#*#w"},
    {"gecon", "O#*#r***"},
    {"pocon", "U#*#r***"},
    {"trcon", "OUD#*#***"},
    {"geqp3", "##*#z**L[*]"},
    {"gehrd", "#1#*#*w"},
    {"orghr", "#1#*#*w"},
    {"geev", "VV#*#*{*}*#*#*L[*]"},
    {"geevx", "BVVN#*#*{*}*#*#zz*****L*"},
    {"gees", "VNz#*#z*{*}*#*L[*]z"},
    {"geesx", "VNzN#*#z*{*}*#***L*{L}z"},
    {"hseqr", "EV#1#*#*{*}*#w"},
    {"trsen", "NVz#*#*#*{*}z***L{zL}"},
    {"trevc", "BAz#*#*#*##z*[*]"},
    {"trevc3", "BAz#*#*#*##z*L[*L]"},
    {"trsyl", "TT1##*#*#*#*"},
    {"trsyl3", "TT1##*#*#*#*{zL}*L"},
    {"ggev", "VV#*#*#*{*}**#*#*L[*]"},
    {"gges", "VVNz#*#*#z*{*}**#*#*L[*]z"},
    {"gghrd", "VV#1#*#*#*#*#"},
    {"hgeqz", "EVV#1#*#*#*{*}**#*#*L[*]"},
    {"heev", "VU#*#**L[*]"},
    {"heevd", "VU#*#**L[*L]zL"},
    {"heevr", "VAU#*#rr1#rz**#z*L[*L]zL"},
    {"gesvd", "AA##*#**#*#*L[*]"},
    {"gesdd", "A##*#**#*#*L[*]z"},
    {"gelsd", "###*#*#*rz*L[*]z"},
};

constexpr int size = 4;

std::string name_in(Precision p, const Signature& signature) {
  const std::string name = signature.family;
  return !p.is_complex() && name.starts_with("he") ? "sy" + name.substr(2) : name;
}

TEST(every_row_of_the_catalogue_has_its_signature_here) {
  for (const dispatch::Routine& row : dispatch::catalogue()) {
    if (row.family == dispatch::FamilyId::norm) continue;  // which check nothing
    const auto is_its_own = [&](const Signature& signature) {
      return routine_name({'z'}, signature.family) == row.names.back();
    };
    CHECK(std::ranges::any_of(blas_signatures, is_its_own) || std::ranges::any_of(lapack_signatures, is_its_own),
          "%s has none", row.names.back());
  }
}

// Valid arguments, on arrays with room for what a changed size may reach.
class Call {
 public:
  Call(Precision p, const char* signature) {
    bool is_left_out = false;
    for (const char code : std::string(signature)) {
      is_left_out = code == (p.is_complex() ? '{' : '[') || (is_left_out && code != ']' && code != '}');
      if (is_left_out) continue;
      if (std::string_view("ABENOV").contains(code)) arguments.emplace_back(code);
      if (code == 'z') arguments.emplace_back(arrays_.emplace_back(1 << 16).data());
      if (code == 'L') arguments.emplace_back(2000);
      if (code == 'T') arguments.push_back(trans('N'));
      if (code == 'U') arguments.push_back(uplo('L'));
      if (code == 'S') arguments.push_back(side('L'));
      if (code == 'D') arguments.push_back(diag('N'));
      if (code == '#') arguments.emplace_back(size);
      if (code == 'i' || code == '1') arguments.emplace_back(1);
      if (code == 'a') arguments.emplace_back(Value(2));
      if (code == 'r') arguments.emplace_back(2.0);
      if (code == 'p') arguments.emplace_back(pivots_);
      if (code == '*' || code == 'w') arguments.emplace_back(new_identity(p));
      if (code == 'w') arguments.emplace_back(2 * size);
    }
  }

  Arguments arguments;

 private:
  void* new_identity(Precision p) {
    char* array = arrays_.emplace_back(1 << 16).data();
    for (int i = 0; i < size; ++i) p.store(array + i * (size + 1) * p.bytes(), 1);
    return array;
  }

  std::vector<std::vector<char>> arrays_;
  std::vector<int> pivots_{1, 2, 3, 4, 5};
};

Arguments replacements_for(const Argument& argument) {
  if (argument.kind == Argument::Kind::flag) return {Argument('?', 99), trans('T'), trans('C')};
  if (argument.kind == Argument::Kind::integer) return {-2, 0, argument.integer - 1, argument.integer + 1};
  return {};
}

// Changes each flag and integer in turn. `invoke` returns INFO.
template <typename Invoke>
void compare_complaints(Precision p, const Signature& signature, Invoke invoke) {
  accept_routes("device|mixed|cpu");
  int rejected = 0;
  const Call valid(p, signature.arguments);
  for (std::size_t position = 0; position < valid.arguments.size(); ++position) {
    for (const Argument& replacement : replacements_for(valid.arguments[position])) {
      set_context(text("%c%s with argument %zu as %d", p.letter, signature.family, position + 1, replacement.integer));
      const auto outcome = [&](Library library) {
        Call call(p, signature.arguments);
        call.arguments[position] = replacement;
        complaints.clear();
        const int info = invoke(call.arguments, library);
        return complaints + (info < 0 ? text("info=%d", info) : "");
      };
      const std::string theirs = outcome(Library::openblas);
      const std::string ours = outcome(Library::hoist);
      CHECK(ours == theirs, "Hoist gave '%s' and OpenBLAS '%s'", ours.c_str(), theirs.c_str());
      CHECK(ours.empty() || checked_call()["reason"] == "trivial", "%s", checked_call().line.c_str());
      rejected += ours.empty() ? 0 : 1;
    }
  }
  CHECK(rejected >= 4, "xerbla_ heard of only %d bad calls of %s", rejected, signature.family);
}

TEST_IN_PRECISIONS(bad_blas_arguments_are_reported_as_openblas_reports_them) {
  for (const Signature& signature : blas_signatures) {
    if (signature.complex_only && !p.is_complex()) continue;
    if (dlsym(hoist_library(), (routine_name(p, name_in(p, signature)) + '_').c_str()) == nullptr) continue;
    for (const Api api : {Api::fortran, Api::cblas_column_major, Api::cblas_row_major}) {
      compare_complaints(p, signature, [&](const Arguments& arguments, Library library) {
        blas(api, p, name_in(p, signature), arguments, library);
        return 0;
      });
    }
  }
}

TEST_IN_PRECISIONS(bad_lapack_arguments_are_reported_as_openblas_reports_them) {
  for (const Signature& signature : lapack_signatures) {
    if (signature.complex_only && !p.is_complex()) continue;
    compare_complaints(p, signature, [&](const Arguments& arguments, Library library) {
      return lapack(p, name_in(p, signature), arguments, library);
    });
  }
}

void call_with_bad_size(Precision p, const char* family, const char* signature, int position) {
  Call call(p, signature);
  int info = 0;
  call.arguments[position] = -1;
  call.arguments.emplace_back(&info);
  call_fortran(hoist_library(), p, family, call.arguments);
}

// Octave throws from its xerbla_, and R jumps.
TEST(xerbla_may_throw_or_jump_and_the_device_still_works) {
  static std::jmp_buf landing;
  static int escapes = 0;
  leave_xerbla = [] { throw escapes; };
  try {
    call_with_bad_size(p, "gemm", blas_signatures[0].arguments, 2);
  } catch (int) {
    ++escapes;
  }
  leave_xerbla = [] { std::longjmp(landing, 1); };
  if (setjmp(landing) == 0) {
    call_with_bad_size(p, "getrf", lapack_signatures[0].arguments, 0);
  } else {
    ++escapes;
  }
  leave_xerbla = nullptr;
  CHECK(escapes == 2, "xerbla_ was left %d times", escapes);
  check_routine(p, "gemm", {30, 30, 30});
  check_routine(p, "trsm", {30, 30, 30});
}

}  // namespace

extern "C" [[gnu::visibility("default")]] void xerbla_(const char* routine, const int* position, int length) {
  complaints += text("%.*s:%d ", length, routine, *position);
  if (leave_xerbla != nullptr) leave_xerbla();
}

}  // namespace hoist::test
