// Netlib's testers as outside judges, with every call forced to the device. They exit with 0 whatever they find, so
// their reports are read, and Hoist must fail nothing that plain OpenBLAS passes.
#include <algorithm>
#include <cstring>
#include <fstream>

#include "tests/support/call.hpp"
#include "tests/support/files.hpp"
#include "tests/support/process.hpp"

namespace hoist::test {
namespace {

std::string netlib_file(const std::string& name) { return test_file("netlib/" + name); }

// The whole inputs make millions of calls, which only a GPU gets through in good time.
bool takes_whole_inputs() { return exhaustive() && on_gpu(); }
bool takes_more_sizes() { return exhaustive() || on_gpu(); }

using Sizes = std::vector<double>;

// The input of a tester, in which each list of values follows its length.
class Input {
 public:
  explicit Input(const std::string& name) : lines_(split_lines(read_file(netlib_file(name)))) {}

  // The first line that has this remark, in any case.
  Words::iterator line_with(const std::string& remark) {
    const auto found = std::find_if(lines_.begin(), lines_.end(), [&](const std::string& line) {
      return strcasestr(line.c_str(), remark.c_str()) != nullptr;
    });
    CHECK(found != lines_.end(), "the input has no '%s'", remark.c_str());
    return found;
  }

  void set_list(const std::string& title, const Sizes& values) {
    const auto length = line_with("number of values of " + title);
    length[0] = text("%zu", values.size());
    length[1].clear();
    for (const double value : values) length[1] += text("%g ", value);
  }

  // The same for each of the problems of a driver's input.
  void set_dimensions(const std::vector<int>& sizes) {
    for (auto line = lines_.begin(); line != lines_.end(); ++line) {
      if (!contains(*line, "Number of matrix dimensions")) continue;
      line[0] = text("%zu", sizes.size());
      line[1].clear();
      for (const int size : sizes) line[1] += text("%d ", size);
    }
  }

  // Drops the lines that ask for other routines or paths, from the first that starts with `first`.
  void keep_only(const std::string& first, const Words& names) {
    const auto asks_for_other = [&](const std::string& line) {
      return std::none_of(names.begin(), names.end(),
                          [&](const std::string& name) { return line.substr(1).starts_with(name + ' '); });
    };
    const auto start = std::find_if(lines_.begin(), lines_.end(),
                                    [&](const std::string& line) { return line.substr(1).starts_with(first); });
    lines_.erase(std::remove_if(start, lines_.end(), asks_for_other), lines_.end());
  }

  std::string content() const {
    std::string all;
    for (const std::string& line : lines_) all += line + '\n';
    return all;
  }

 private:
  Words lines_;
};

// The BLAS testers write their report to a file that their input names, and the others to standard output.
std::string report_of(const std::string& tester, const Input& input, const std::string& preload, Words settings) {
  const std::string folder = scratch_folder();
  settings.push_back("LD_LIBRARY_PATH=" + tree_file("lib/hoist") + ':' + test_file("libraries") + ':' + test_file(""));
  settings.push_back("LD_PRELOAD=" + preload + " librow_major_flag.so");
  const std::string content = input.content();
  const Outcome outcome =
      expect_success(run({{netlib_file(tester)}, settings, content, folder, exhaustive() ? 7200 : 600}));
  CHECK(warnings(outcome.err).empty(), "%s", outcome.describe().c_str());
  return tester.starts_with("xblat") ? read_file(folder + '/' + content.substr(1, content.find('\'', 1) - 1))
                                     : outcome.out;
}

bool is_pass(const std::string& line) { return strcasestr(line.c_str(), " passed the ") != nullptr; }

// "PASSED THE ... TESTS", without the count that follows.
Words passes_in(const std::string& report) {
  Words passes = split_lines(report);
  std::erase_if(passes, [](const std::string& line) { return !is_pass(line); });
  for (std::string& line : passes) line = line.substr(0, line.find('('));
  return passes;
}

// LAPACK's tester prints a line for each case over the threshold; the ratio that ends it is left out.
Words failed_cases_in(const std::string& report) {
  Words failures = split_lines(report);
  std::erase_if(failures, [](const std::string& line) { return !contains(line, ", test") && !contains(line, "***"); });
  for (std::string& line : failures) line = line.substr(0, line.rfind('='));
  return failures;
}

void expect_all_on_device(const std::string& log_file, Precision p, const Words& families, int threshold) {
  Words unseen;
  for (const std::string& family : families) unseen.push_back(routine_name(p, family));
  std::ifstream log(log_file);
  for (LoggedCall call; std::getline(log, call.line);) {
    if (call["route"] == "device" || call["reason"] == "no-gpu-form") {
      std::erase(unseen, call["routine"]);
    } else if (!call["route"].empty()) {
      CHECK(contains("trivial non-finite graded", call["reason"]) || (threshold > 0 && call["reason"] == "small"), "%s",
            call.line.c_str());
    }
  }
  CHECK(unseen.empty(), "%s never ran on the device", unseen[0].c_str());
}

void judge(Precision p, const std::string& tester, const Input& input, const Words& families, int threshold = 0) {
  const std::string log_file = scratch_folder() + "/log";
  const std::string report =
      report_of(tester, input, "",
                forced({"HOIST_LOG_FILE=" + log_file, text("HOIST_THRESHOLD=%d", threshold), "HOIST_START=early"}));
  const std::string plain = report_of(tester, input, "libopenblas.so.0", {"OPENBLAS_NUM_THREADS=1"});
  CHECK(strcasestr(report.c_str(), "end of tests") != nullptr, "the tester stopped early:\n%.6000s", report.c_str());
  const Words passes = passes_in(report);
  CHECK(!passes_in(plain).empty(), "OpenBLAS passed nothing:\n%.6000s", plain.c_str());
  for (const std::string& pass : passes_in(plain)) {
    CHECK(std::ranges::count(passes, pass) >= std::ranges::count(passes_in(plain), pass),
          "only OpenBLAS got '%s':\n%.6000s", pass.c_str(), report.c_str());
  }
  const Words excused = failed_cases_in(plain);
  for (const std::string& failure : failed_cases_in(report)) {
    CHECK(std::count(excused.begin(), excused.end(), failure) > 0, "only Hoist got '%s':\n%.6000s", failure.c_str(),
          report.c_str());
  }
  expect_all_on_device(log_file, p, families, threshold);
}

Input blas_input(const std::string& name, const Sizes& quick_sizes) {
  Input input(name);
  input.set_list("N", takes_whole_inputs() ? Sizes{0, 1, 2, 3, 5, 7, 9, 33, 65} : quick_sizes);
  return input;
}

Words level3_families(Precision p) {
  Words families{"gemm", "symm", "syrk", "syr2k", "trmm", "trsm"};
  if (p.is_complex()) families.insert(families.end(), {"hemm", "herk", "her2k"});
  return families;
}

TEST_IN_PRECISIONS(level2) {
  Input input = blas_input(text("%cblat2.in", p.letter), {0, 3, 65});
  input.keep_only("GEMV", {"GEMV", "SYMV", "HEMV"});
  judge(p, text("xblat2%c", p.letter), input, {"gemv", p.is_complex() ? "hemv" : "symv"});
}

TEST_IN_PRECISIONS(level3) {
  judge(p, text("xblat3%c", p.letter), blas_input(text("%cblat3.in", p.letter), {0, 2, 65}), level3_families(p));
}

TEST_IN_PRECISIONS(cblas3) {
  judge(p, text("x%ccblat3", p.letter), blas_input(text("%cin3", p.letter), {3, 33}), level3_families(p));
}

void judge_lapack(Precision p, const Words& paths, const Sizes& quick_sizes, const Words& families) {
  Input input(text("%ctest.in", p.letter));
  input.keep_only("GE ", paths);
  if (!takes_whole_inputs()) {
    input.set_list("M", quick_sizes);
    input.set_list("N", quick_sizes);
    input.set_list("NRHS", {2});
    input.set_list("NB", {20});  // the line of NX follows, and its first value is used
  }
  judge(p, text("xlintst%c", p.letter), input, families);
}

TEST_IN_PRECISIONS(lapack_ge) { judge_lapack(p, {"GE"}, {0, 1, 35}, {"getrf", "getrs", "gesv", "getri", "gecon"}); }

TEST_IN_PRECISIONS(lapack_po) { judge_lapack(p, {"PO"}, {0, 1, 35}, {"potrf", "potrs", "posv", "potri", "pocon"}); }

TEST_IN_PRECISIONS(lapack_tr) { judge_lapack(p, {"TR"}, {0, 1, 35}, {"trtrs", "trtri", "trcon"}); }

TEST_IN_PRECISIONS(lapack_qr) { judge_lapack(p, {"QR"}, {0, 3, 35}, {"geqrf", "orgqr", "ormqr"}); }

TEST_IN_PRECISIONS(lapack_qp) { judge_lapack(p, {"QP"}, {0, 3, 35}, {"geqp3"}); }

TEST_IN_PRECISIONS(lapack_lq) { judge_lapack(p, {"LQ"}, {0, 3, 35}, {"gelqf", "orglq", "ormlq"}); }

TEST_IN_PRECISIONS(lapack_ql) { judge_lapack(p, {"QL"}, {0, 3, 20}, {"geqlf", "orgql", "ormql"}); }

TEST_IN_PRECISIONS(lapack_rq) { judge_lapack(p, {"RQ"}, {0, 3, 20}, {"gerqf", "orgrq", "ormrq"}); }

TEST_IN_PRECISIONS(lapack_ps) { judge_lapack(p, {"PS"}, {0, 1, 35}, {"pstrf"}); }

TEST_IN_PRECISIONS(lapack_sy) {
  Words families{"sytrf", "sytrs", "sytrs2", "sysv", "sytri2", "sycon"};
  if (p.is_complex()) families.insert(families.end(), {"hetrf", "hetrs", "hetrs2", "hesv", "hetri2", "hecon"});
  judge_lapack(p, {"SY", "HE"}, {0, 2, 20}, families);
}

TEST_IN_PRECISIONS(lapack_ls) { judge_lapack(p, {"LS"}, {0, 2, 9}, {"gels", "gelsd", "gelss"}); }

// The other routines of these inputs, and the block sizes after the first, reach no more of Hoist than the BLAS.
Input drivers_input(const std::string& name, const std::string& block_size_count) {
  Input input(name);
  if (!takes_whole_inputs()) {
    *input.line_with("to test the LAPACK routines") = "F";
    *input.line_with(block_size_count) = "1";
  }
  return input;
}

TEST_IN_PRECISIONS(eigenproblems) {
  Input input = drivers_input("sep.in", "number of values of NB");
  if (!takes_whole_inputs()) input.set_list("N", takes_more_sizes() ? Sizes{0, 1, 3, 20} : Sizes{0, 2, 20});
  const std::string kind = p.is_complex() ? "he" : "sy";
  judge(p, text("xeigtst%c", p.letter), input, {kind + "ev", kind + "evd", kind + "evr", kind + "evx"});
}

TEST_IN_PRECISIONS(generalized_eigenproblems) {
  Input input(text("%csg.in", p.letter));
  if (!takes_whole_inputs()) *input.line_with("number of values of NB") = "1";
  if (!takes_whole_inputs()) input.set_list("N", takes_more_sizes() ? Sizes{0, 1, 10} : Sizes{0, 5});
  const std::string kind = p.is_complex() ? "he" : "sy";
  judge(p, text("xeigtst%c", p.letter), input, {kind + "gv", kind + "gvd", kind + "gvx"});
}

TEST_IN_PRECISIONS(svd) {
  Input input = drivers_input("svd.in", "number of parameter values");
  if (!takes_whole_inputs()) {
    input.set_list("M", {0, 2, takes_more_sizes() ? 40.0 : 6.0});
    *input.line_with("values of N") = takes_more_sizes() ? "1 5 30" : "1 5 5";
  }
  judge(p, text("xeigtst%c", p.letter), input, {"gesvd", "gesdd"});
}

TEST_IN_PRECISIONS(schur_parts) {
  Input input("nep.in");
  if (!takes_whole_inputs()) *input.line_with("number of values of NB") = "1";
  input.set_list(
      "N", takes_whole_inputs() ? Sizes{0, 1, 2, 3, 5, 10, 16, 70} : Sizes{0, 2, takes_more_sizes() ? 70.0 : 26.0});
  judge(p, text("xeigtst%c", p.letter), input, {"gehrd", "orghr", "hseqr", "trevc"});
}

TEST_IN_PRECISIONS(general_eigenproblems) {
  Input input(text("%ced.in", p.letter));
  if (!takes_whole_inputs()) input.set_dimensions({0, takes_more_sizes() ? 10 : 5});
  judge(p, text("xeigtst%c", p.letter), input, {"geev", "gees", "geevx", "geesx"});
}

// It makes about a million tiny calls.
TEST_IN_PRECISIONS(sylvester_and_conditions) {
  judge(p, text("xeigtst%c", p.letter), Input(text("%cec.in", p.letter)), {"trsyl", "trsyl3"},
        takes_whole_inputs() ? 0 : 9);
}

}  // namespace
}  // namespace hoist::test
