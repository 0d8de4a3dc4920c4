// The command line. This is the only file that includes CLI11.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <climits>
#include <cmath>
#include <cstdio>
#include <filesystem>

#include "base/interruption.hpp"
#include "base/quantity.hpp"
#include "base/text.hpp"
#include "cli/bench/bench.hpp"
#include "cli/check.hpp"
#include "cli/device/doctor.hpp"
#include "cli/device/tune.hpp"
#include "cli/run.hpp"
#include "cli/system/progress.hpp"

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

// These rewrite a spelling such as 4k or 2min as a plain number, and leave anything else to number_from().
template <auto parse>
CLI::Validator spelled_out() {
  const auto rewrite = [](std::string& text) {
    if (const auto value = parse(text)) text = fmt::format("{}", *value);
    return std::string();
  };
  return {rewrite, ""};
}
const auto as_count = spelled_out<parse_count>;
const auto as_seconds = spelled_out<parse_seconds>;

std::string check_svg_name(const std::string& path) {
  const std::string ending = lower_case(std::filesystem::path(path).extension().string());
  return ending.empty() || ending == ".svg" ? ""
                                            : "charts are drawn as SVG, so the name must end in .svg, not " + ending;
}

void add_precisions(CLI::App& command, std::string& precisions) {
  const auto read = [&](const std::string& text) {
    precisions = lower_case(text);
    std::erase_if(precisions, [](char letter) { return letter == ',' || letter == ' '; });
    if (precisions.empty() || precisions.find_first_not_of("sdcz") != std::string::npos) {
      throw UsageError("--precisions takes letters out of s, d, c and z, not '" + text + "'");
    }
  };
  command
      .add_option_function<std::string>("-p,--precisions", read,
                                        "Only these precisions, unless a name has its own (default: sdcz)")
      ->type_name("LETTERS");
}

// A list whose items are joined by commas or given by repeating the option. It does not swallow the words after it.
template <class List>
CLI::Option* add_list(CLI::App& command, const std::string& name, List& list, const std::string& help) {
  return command.add_option(name, list, help)->delimiter(',')->allow_extra_args(false);
}

// An option that sets one of the library's variables. The library judges the value.
CLI::Option* add_setting(CLI::App& command, const std::string& name, const char* variable, const std::string& type,
                         const std::string& help) {
  const auto set = [=](const std::string& value) { setenv(variable, value.c_str(), 1); };
  return command.add_option_function<std::string>(name, set, help)->type_name(type);
}

void add_device(CLI::App& command) {
  add_setting(command, "--device", "HOIST_DEVICE", "WHICH",
              "auto or gpu, none, cpu, all, an index, part of a name, or a list such as 0,1");
  add_setting(command, "--kernels", "HOIST_KERNELS", "KIND", "auto, portable, ampere, int8, or such as ampere,int8");
}

void add_device_options(CLI::App& command) {
  add_device(command);
  add_setting(command, "--device-memory", "HOIST_DEVICE_MEMORY", "SIZE", "A cap such as 512M or 8GiB");
}

void add_json(CLI::App& command, bool& json) { command.add_flag("--json", json, "Print JSON instead of text"); }

void add_time(CLI::App& command, double& seconds, const std::string& help) {
  command.add_option("-t,--time", seconds, help)->transform(as_seconds())->check(number_from(1))->type_name("SECONDS");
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
      ->transform(as_count())
      ->check(number_from(1))
      ->type_name("N");
  command.add_flag("--default-routing", options.default_routing,
                   "Let Hoist choose routes, instead of forcing the device");
  command.add_option("--beta", options.beta, "BLAS's beta; other than 0, C is read too (default: 0)")
      ->check(number_from(-1000, 1000))
      ->type_name("X");
  command.add_option("--pad", options.padding, "Add N to every leading dimension")
      ->transform(as_count())
      ->check(number_from(0))
      ->type_name("N");
  command.add_flag("--fresh-outputs", options.fresh_outputs, "Put pure outputs in pages that were never touched");
  add_list(command, "--nvblas-tiles", options.nvblas_tiles,
           "Tile sizes to take the best of (default: 2048,4096,8192,16384)")
      ->transform(as_count())
      ->check(number_from(1))
      ->type_name("N,...");
  command.add_option("--timeout", options.timeout, "Give up a row after this long (default: never)")
      ->transform(as_seconds())
      ->check(number_from(0))
      ->type_name("SECONDS");
  command.add_option("--plot", options.plot, "Also draw the results")->check(check_svg_name)->type_name("FILE.svg");
  add_device_options(command);
  add_json(command, options.json);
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

CLI::App* add_check(CLI::App& app, CheckOptions& options) {
  CLI::App& command = *app.add_subcommand("check", "Test every routine on the device, beside OpenBLAS");
  command.add_option("routine", options.routines, "Only these, named as for bench")
      ->delimiter(',')
      ->type_name("NAME[:FLAGS]");
  add_precisions(command, options.precisions);
  add_time(command, options.seconds, "Stop trying further sizes after this long (default: 60)");
  add_device_options(command);
  add_json(command, options.json);
  command.footer(R"(Examples:
  hoist check
  hoist check lu cholesky --precisions d --time 300)");
  return &command;
}

CLI::App* add_doctor(CLI::App& app, DoctorOptions& options) {
  CLI::App& command =
      *app.add_subcommand("doctor", "Show the devices, kernels and thresholds, and how to fix any fault");
  command.add_flag("--measure", options.measure, "Test and measure every routine now, instead of in the background");
  command.add_flag("--retry", options.retry, "Forget what is stored about the device, and examine it again");
  add_device(command);
  add_json(command, options.json);
  command.footer(R"(Examples:
  hoist doctor
  hoist doctor --device 1 --retry)");
  return &command;
}

CLI::App* add_tune(CLI::App& app, TuneOptions& options) {
  CLI::App& command = *app.add_subcommand("tune", "Search the kernels' parameters on the device, and store the best");
  add_time(command, options.seconds, "Start no further candidates after this long (default: 300)");
  add_precisions(command, options.precisions);
  command.add_flag("--reset", options.reset, "Go back to the default parameters");
  add_device(command);
  add_json(command, options.json);
  command.footer(R"(Examples:
  hoist tune
  hoist tune --precisions s --time 60)");
  return &command;
}

CLI::App* add_run(CLI::App& app, RunOptions& options) {
  CLI::App& command = *app.add_subcommand("run", "Run a program on Hoist");
  command.add_flag("--summary", options.summary, "End with a table of where the time went, and advice");
  command.add_flag("--json", options.json, "End with that summary as JSON, on standard error");
  add_setting(command, "--log", "HOIST_LOG", "MODE",
              "calls, for a line for each call, or summary, or both with a comma");
  add_setting(command, "--log-file", "HOIST_LOG_FILE", "FILE",
              "Where the log goes; %p is the process id. Implies --log calls");
  add_setting(command, "--threshold", "HOIST_THRESHOLD", "N",
              "Send calls with the work of size N to the device; 0 sends all");
  command.add_flag_callback(
      "--early", [] { setenv("HOIST_START", "early", 1); }, "Start the device at the program's first BLAS call");
  add_device_options(command);
  add_setting(command, "--threads", "HOIST_THREADS", "N", "Threads that copy");
  command.add_flag("--int64", options.wide_integers,
                   "Fall back on libopenblas64, if the program has no BLAS of its own");
  command.footer(R"(The program and its arguments follow the options: hoist run [OPTIONS] PROGRAM [ARGS...]

Examples:
  hoist run octave script.m
  hoist run --summary python3 fit.py --epochs 3
  mpirun -n 4 hoist run ./solver)");
  return &command;
}

// Where the program begins among the words of `hoist run`. CLI11 must not see its arguments, which it would interpret.
int find_program(const CLI::App& command, int argc, char** argv) {
  int index = 2;
  while (index < argc && argv[index][0] == '-') {
    const std::string word = argv[index++];
    if (word == "--") break;
    const CLI::Option* option = command.get_option_no_throw(word);
    if (option != nullptr && option->get_items_expected_max() > 0) ++index;
  }
  return std::min(index, argc);
}

int run_command(int argc, char** argv) {
  CLI::App app("Hoist runs the large BLAS and LAPACK calls of unchanged programs on an OpenCL GPU.", "hoist");
  app.set_version_flag("-V,--version", "hoist " HOIST_VERSION);
  app.require_subcommand(0, 1);
  RunOptions run_options;
  DoctorOptions doctor_options;
  CheckOptions check_options;
  TuneOptions tune_options;
  BenchOptions bench_options;
  const CLI::App* runs = add_run(app, run_options);
  const CLI::App* doctors = add_doctor(app, doctor_options);
  const CLI::App* checks = add_check(app, check_options);
  const CLI::App* benches = add_bench(app, bench_options);
  const CLI::App* tunes = add_tune(app, tune_options);
  app.footer(R"(Examples:
  hoist doctor
  hoist run --summary octave script.m
  hoist bench dgemm --against openblas

Exit status: 0 success, 1 a wrong result or another failure, 2 bad usage, 3 no device. `hoist run` ends as its program does.)");
  if (argc > 1 && argv[1] == std::string("help")) {
    const auto named =
        app.get_subcommands([&](const CLI::App* each) { return argc > 2 && each->get_name() == argv[2]; });
    if (argc > 2 && named.empty())
      throw UsageError(fmt::format("there is no command '{}'; `hoist help` lists them", argv[2]));
    std::fputs((named.empty() ? app.help() : named.front()->help("hoist")).c_str(), stdout);
    return success;
  }
  if (argc > 1 && argv[1] == runs->get_name()) {
    const int program = find_program(*runs, argc, argv);
    run_options.command.assign(argv + program, argv + argc);
    argc = argv[program - 1] == std::string("--") ? program - 1 : program;
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what() + std::string(" (see --help)"));
  }
  if (runs->count("--log-file") > 0) setenv("HOIST_LOG", "calls", 0);
  if (*runs) return run(run_options);
  if (*doctors) return doctor(doctor_options);
  if (*tunes) return tune(tune_options);
  defer_signals();
  if (*checks) return check(check_options);
  if (*benches) return bench(bench_options);
  std::fputs(app.help().c_str(), stderr);
  return bad_usage;
}

}  // namespace
}  // namespace hoist::cli

int main(int argc, char** argv) {
  using namespace hoist;
  using namespace hoist::cli;
  try {
    return run_command(argc, argv);
  } catch (const std::exception& error) {
    erase_progress();
    obey_deferred_signal();
    std::fprintf(stderr, "hoist: %s\n", printable(error.what()).c_str());
    if (dynamic_cast<const NoDevice*>(&error) != nullptr) return no_device;
    return dynamic_cast<const UsageError*>(&error) != nullptr ? bad_usage : failure;
  }
}
