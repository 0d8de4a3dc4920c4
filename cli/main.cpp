// The command line. This is the only file that includes CLI11.
#include <CLI/CLI.hpp>
#include <climits>
#include <cmath>
#include <cstdio>

#include "cli/bench/bench.hpp"
#include "cli/system/progress.hpp"
#include "cli/text.hpp"

namespace hoist::cli {
namespace {

// CLI11's own range check lets NaN through, and its message shows the limits of the type.
CLI::Validator number_from(double lowest, double highest = INT_MAX) {
  const auto check = [=](const std::string& text) -> std::string {
    double value = 0;
    if (CLI::detail::lexical_cast(text, value) && value >= lowest && value <= highest) return "";
    return "'" + text + "' is not a number from " + std::to_string(std::llround(lowest)) + " to " +
           std::to_string(std::llround(highest));
  };
  return {check, ""};
}

void add_precisions(CLI::App& command, std::string& precisions) {
  const auto read = [&](const std::string& text) {
    precisions = lower_case(text);
    std::erase_if(precisions, [](char letter) { return letter == ',' || letter == ' '; });
    if (precisions.empty() || precisions.find_first_not_of("sdcz") != std::string::npos) {
      throw UsageError("--precisions takes letters out of s, d, c and z, not '" + text + "'");
    }
  };
  command.add_option_function<std::string>("-p,--precisions", read, "Precisions for names without one (default: sdcz)")
      ->type_name("LETTERS");
}

// A list whose items are joined by commas or given by repeating the option. It does not swallow the words after it.
template <class List>
CLI::Option* add_list(CLI::App& command, const std::string& name, List& list, const std::string& help) {
  return command.add_option(name, list, help)->delimiter(',')->allow_extra_args(false);
}

CLI::App* add_bench(CLI::App& app, BenchOptions& options) {
  CLI::App& command = *app.add_subcommand("bench", "Time routines on Hoist and on other libraries");
  command
      .add_option("routine", options.routines,
                  "A routine (dgemm), all its precisions (gemm), a family (lu), blas, lapack or all,\n"
                  "with optional flags: dtrsm:RUTN, dtrsm:R?T, dtrsm:all")
      ->delimiter(',')
      ->type_name("NAME[:FLAGS]");
  add_list(command, "-s,--sizes", options.sizes, "N, MxN or MxNxK (default: 1024,2048,4096)")->type_name("SIZE,...");
  add_list(command, "-a,--against", options.against, "openblas, nvblas, or any library with the Fortran interface")
      ->type_name("LIB");
  add_precisions(command, options.precisions);
  command.add_option("-r,--repeat", options.repeat, "Report the best of N calls (default: fewer for long calls)")
      ->check(number_from(1))
      ->type_name("N");
  command.add_flag("--default-routing", options.default_routing,
                   "Let Hoist choose routes, instead of forcing the device");
  command.add_option("--beta", options.beta, "BLAS's beta; other than 0, C is read too (default: 0)")
      ->check(number_from(-1000, 1000))
      ->type_name("X");
  command.add_option("--pad", options.padding, "Add N to every leading dimension")
      ->check(number_from(0))
      ->type_name("N");
  command.add_flag("--fresh-outputs", options.fresh_outputs, "Put pure outputs in pages that were never touched");
  add_list(command, "--nvblas-tiles", options.nvblas_tiles,
           "Tile sizes to take the best of (default: 2048,4096,8192,16384)")
      ->check(number_from(1))
      ->type_name("N,...");
  command.add_option("--timeout", options.timeout, "Give up a row after this long (default: never)")
      ->check(number_from(0))
      ->type_name("SECONDS");
  command.add_option("--plot", options.plot, "Also draw the results")->type_name("FILE.svg");
  command.add_flag("--json", options.json, "Print JSON instead of a table");
  command.add_flag("--list", options.list, "List the routines with their families, flags and sizes");
  command.footer(
      R"(The ratio is a library's time divided by Hoist's. The residual is in units of n eps.
As in LAPACK's tests, 30 or more is wrong, or 100 for eigenvalues and singular values.

Examples:
  hoist bench dgemm sgetrf --sizes 2048,4096 --against openblas --against nvblas
  hoist bench dgemm:TN --sizes 700x700x100000
  hoist bench level3:all --precisions d --sizes 4001 --against openblas --plot level3.svg)");
  return &command;
}

int run_command(int argc, char** argv) {
  CLI::App app("Hoist runs the large BLAS and LAPACK calls of unchanged programs on an OpenCL GPU.", "hoist");
  app.require_subcommand(1);
  BenchOptions bench_options;
  add_bench(app, bench_options);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
  return bench(bench_options);
}

}  // namespace
}  // namespace hoist::cli

int main(int argc, char** argv) {
  using namespace hoist::cli;
  try {
    return run_command(argc, argv);
  } catch (const std::exception& error) {
    erase_progress();
    std::fprintf(stderr, "hoist: %s\n", printable(error.what()).c_str());
    return dynamic_cast<const UsageError*>(&error) != nullptr ? bad_usage : failure;
  }
}
