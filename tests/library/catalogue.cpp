// What follows from dispatch/catalogue.def: the manual's table, the wheels' names, and a test for every row.
#include <dlfcn.h>

#include <algorithm>

#include "dispatch/routines/signature.hpp"
#include "tests/checks/level3.hpp"
#include "tests/checks/routines.hpp"
#include "tests/support/files.hpp"
#include "tests/support/process.hpp"

namespace hoist::test {
namespace {

using dispatch::Level;

std::string group_of(const dispatch::Routine& row) {
  if (row.level != Level::lapack) return row.level == Level::level3 ? "level3" : "level2";
  return std::string(dispatch::TypedFamily{.id = row.family}.family().name);
}

std::string names_of(const dispatch::Routine& row) {
  const std::string complex_name = row.names.back() + 1;
  return row.names.front() == nullptr || row.names.front() + 1 == complex_name
             ? complex_name
             : row.names.front() + 1 + ('/' + complex_name);
}

TEST(the_manual_has_the_table_of_the_catalogue) {
  Words groups;
  for (const dispatch::Routine& row : dispatch::catalogue()) {
    if (!std::ranges::contains(groups, group_of(row))) groups.push_back(group_of(row));
  }
  std::string table = "| Family | Routines |\n|---|---|\n";
  for (const std::string& group : groups) {
    std::string names;
    for (const dispatch::Routine& row : dispatch::catalogue()) {
      if (group_of(row) == group) names += (names.empty() ? "" : ", ") + names_of(row);
    }
    table += text("| `%s` | %s |\n", group.c_str(), names.c_str());
  }
  CHECK(contains(read_file(HOIST_SOURCE_DIRECTORY "/docs/routines.md"), table + '\n'),
        "docs/routines.md must have:\n%s", table.c_str());
}

TEST(every_row_has_the_wheels_names) {
  for (const dispatch::Routine& row : dispatch::catalogue()) {
    for (const char* name : row.names) {
      if (name == nullptr) continue;
      for (const char* form : {"scipy_%s_", "scipy_%s_64_", "scipy_cblas_%s", "scipy_cblas_%s64_"}) {
        std::string symbol = form;
        symbol.replace(symbol.find("%s"), 2, name);
        const bool is_expected = row.level != Level::lapack || !contains(symbol, "cblas");
        CHECK((dlsym(hoist_library(), symbol.c_str()) != nullptr) == is_expected, "%s is missing, or should be",
              symbol.c_str());
      }
    }
  }
}

// The suites of tests/blas, tests/lapack and tests/faults go through these lists. The rest have files of their own.
TEST(every_row_is_tested) {
  const Precision z{'z'};
  Words tested{"gemv",   "hemv",   "heev",  "heevd", "heevr", "gesvd", "gesdd", "gelsd",  "geev",
               "geevx",  "gees",   "geesx", "orghr", "hseqr", "trsen", "trevc", "trevc3", "trsyl",
               "trsyl3", "ggev",   "gges",  "heevx", "hegv",  "hegvd", "hegvx", "hegst",  "gelss",
               "geqrt",  "gemqrt", "pstrf", "lange", "lansy", "lanhe", "gghrd", "hgeqz"};
  for (const char* rest : {"trf", "sv", "trs", "trs2", "tri", "tri2", "con"})
    tested.insert(tested.end(), {text("sy%s", rest), text("he%s", rest)});
  for (const Words& list : {level3_routines(z), lapack_routines(), whole_routines()})
    tested.insert(tested.end(), list.begin(), list.end());
  for (const dispatch::Routine& row : dispatch::catalogue()) {
    const std::string name = row.names.back();
    const bool is_exported = dlsym(hoist_library(), (name + '_').c_str()) != nullptr;
    CHECK(!is_exported ||
              std::ranges::any_of(tested, [&](const std::string& each) { return routine_name(z, each) == name; }),
          "nothing tests %s", name.c_str());
  }
}

std::optional<double> corner(dispatch::Reader& reader, dispatch::N n, dispatch::IfComplex<dispatch::Array>,
                             dispatch::Array a) {
  if (!reader.valid) return std::nullopt;
  return load_scalar(reader.precision, address_of(a.vector(n), n - 1)).real();
}

TEST(a_signature_knows_its_arguments_and_may_return_a_value) {
  constexpr dispatch::Signature signature = dispatch::signature_of<corner>;
  CHECK(signature.arguments(hoist::Precision::d) == 2 && signature.arguments(hoist::Precision::z) == 3,
        "the count is wrong");
  const double vector[] = {3, 4};
  dispatch::CostProbe probe;
  for (const int n : {2, -1}) {
    const std::array<fallback::Argument, 2> arguments{n, vector};
    const fallback::RawArguments raw(arguments);
    dispatch::Reader reader({{nullptr, hoist::Precision::d}, probe, nullptr}, raw, false);
    CHECK(signature.offer(reader) == (n > 0 ? std::optional(4.0) : std::nullopt), "the value is wrong for n = %d", n);
  }
}

}  // namespace
}  // namespace hoist::test
