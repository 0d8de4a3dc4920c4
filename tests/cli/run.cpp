#include <csignal>

#include "tests/cli/command.hpp"
#include "tests/support/log.hpp"

namespace hoist::test {
namespace {

const Words products{"/usr/bin/python3", "-c", "import numpy; a = numpy.ones((90, 90)); a @ (a + 1); a @ (a + 2)"};

// With a summary the command stays alive beside the program, and without one it becomes the program.
void in_both_modes(void (*body)(const Words& prefix)) {
  body({tree_file("bin/hoist"), "run"});
  body({tree_file("bin/hoist"), "run", "--summary"});
}

TEST(run_sends_an_unchanged_program_to_the_device) {
  const Outcome outcome = expect_success(hoist_command(joined({"run", "--threshold", "0", "--log=calls"}, products)));
  expect_routes(outcome.err, "dgemm");
}

TEST(run_passes_on_arguments_input_and_status) {
  in_both_modes([](const Words& prefix) {
    const Words program{
        "sh",    "-c",       "printf '[%s]' \"$@\"; cat; exit 42", "sh", "--help", "", "a b", "--", "bench",
        "[x,y]", "--summary"};
    for (const Words& separator : {Words{}, Words{"--"}}) {
      const Outcome outcome = expect_status(42, run({joined(joined(prefix, separator), program), {}, "typed"}));
      CHECK(outcome.out == "[--help][][a b][--][bench][[x,y]][--summary]typed", "%s", outcome.out.c_str());
    }
  });
}

TEST(run_passes_on_signals_both_ways) {
  in_both_modes([](const Words& prefix) {
    const std::string script = R"(
      mkfifo ready
      "$@" sh -c 'trap "exit 7" TERM; echo > ready; while :; do sleep 0.05; done' &
      read -r < ready; kill -TERM $!; wait $!)";
    expect_status(7, shell(script, prefix));
    const Words waiter{"python3", "-c", "import subprocess, sys; print(subprocess.call(sys.argv[1:]))"};
    const Outcome outcome = run({joined(joined(waiter, prefix), {"sh", "-c", "kill -USR1 $$"})});
    CHECK(outcome.out == text("%d\n", -SIGUSR1), "%s", outcome.describe().c_str());
  });
}

TEST(run_fails_like_a_shell_for_a_program_that_cannot_start) {
  in_both_modes([](const Words& prefix) {
    expect_text(expect_status(127, run({joined(prefix, {"no-such-program"})})).err, {"no-such-program"});
    expect_text(expect_status(126, run({joined(prefix, {scratch_folder()})})).err, {"Permission denied"});
    expect_text(expect_status(2, run({joined(prefix, {"--sumary", "true"})})).err, {"--sumary"});
    expect_status(2, run({prefix}));
  });
}

TEST(run_keeps_what_is_already_preloaded) {
  const Outcome outcome = expect_success(hoist_command({"run", "printenv", "LD_PRELOAD"}, {"LD_PRELOAD=libm.so.6"}));
  CHECK(outcome.out.starts_with("libm.so.6:") && outcome.out.ends_with("libhoist.so.0\n"), "%s", outcome.out.c_str());
}

TEST(a_log_file_alone_gets_the_calls_and_a_stale_tmpdir_is_no_obstacle) {
  const std::string log = scratch_folder() + "/log";
  expect_success(hoist_command(joined({"run", "--log-file", log}, products)));
  expect_routes(read_file(log), "dgemm", "cpu");
  expect_text(expect_success(hoist_command(joined({"run", "--summary"}, products), {"TMPDIR=/gone/job"})).err,
              {"dgemm"});
}

TEST(ordinary_spellings_work_or_name_the_cause) {
  expect_text(expect_success(hoist_command({"help"})).out, {"doctor", "bench"});
  expect_text(expect_success(hoist_command({"help", "bench"})).out, {"--sizes"});
  expect_text(expect_status(2, hoist_command({"help", "bnech"})).err, {"bnech"});
  const Words bench{"bench", "dgemv", "--json", "--default-routing", "--timeout", "2min", "--sizes", "4kx2,1e4x3"};
  expect_json(expect_success(hoist_command(bench)).out, "[row['sizes'] for row in data] == [[4096, 2], [10000, 3]]");
  expect_text(expect_status(2, hoist_command(joined(bench, {"--plot", scratch_folder() + "/x.png"}))).err, {".svg"});
  expect_text(expect_status(2, hoist_command({"check", "--time", "soon"})).err, {"soon"});
}

TEST(check_does_not_pass_a_device_that_ran_nothing) {
  const Words settings{"LD_PRELOAD=" + test_file("libfaulty_driver.so"), "NO_DOUBLE=1",
                       "XDG_CACHE_HOME=" + scratch_folder()};
  const Outcome outcome = expect_status(3, hoist_command({"check", "dgemm", "--time", "1s"}, settings));
  CHECK(!contains(outcome.out, "all right"), "%s", outcome.out.c_str());
}

TEST(progress_is_drawn_on_a_terminal_only) {
  const Words bench{tree_file("bin/hoist"), "bench", "dgemm", "-s", "4,8", "--default-routing"};
  const Outcome outcome =
      expect_success(run({joined({"python3", "-c", "import pty, sys; pty.spawn(sys.argv[1:])"}, bench)}));
  expect_text(outcome.out, {"[############............]  50%"});
  CHECK(expect_success(run({bench})).err.empty(), "progress in a pipe");
}

TEST(help_has_examples_and_every_option_is_documented) {
  expect_text(expect_success(hoist_command({"--version"})).out, {"hoist " HOIST_VERSION});
  expect_text(expect_status(2, hoist_command({"bnech"})).err, {"bnech"});
  const std::string script = R"(
    for command in run doctor check bench tune; do
      "$1" "$command" --help > help
      grep -q "^  hoist $command" help
      for option in $(grep -oE -- '^  (-.,)?--[a-z0-9-]+' help | grep -oE -- '--.*'); do
        grep -q -- "$option" "$2/docs/command.md" || echo "$option is not in command.md"
        grep -qF -- "${option//-/\\-}" "$2/cli/packaging/hoist.1" || echo "$option is not in the man page"
      done
    done)";
  const Outcome outcome = expect_success(shell(script, {tree_file("bin/hoist"), HOIST_SOURCE_DIRECTORY}));
  CHECK(outcome.out.empty(), "%s", outcome.out.c_str());
}

}  // namespace
}  // namespace hoist::test
