#include "cli/run.hpp"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <system_error>

#include "base/clock.hpp"
#include "base/text.hpp"
#include "cli/status.hpp"
#include "cli/summary.hpp"
#include "cli/system/paths.hpp"
#include "dispatch/json.hpp"

namespace hoist::cli {
namespace {

// At the end, because a sanitiser's runtime has to come first.
void append_to_list(const char* variable, const std::string& item) {
  const char* list = std::getenv(variable);
  setenv(variable, (list == nullptr || *list == '\0' ? item : list + (':' + item)).c_str(), 1);
}

// LD_PRELOAD splits at spaces and has no quoting, but LD_LIBRARY_PATH does not.
void preload(const std::string& name) {
  const std::string path = library_path(name);
  if (access(path.c_str(), R_OK) != 0) throw std::system_error(errno, std::generic_category(), "cannot read " + path);
  if (path.find_first_of(":;") != std::string::npos) {
    throw std::runtime_error("the loader cannot take a path with a colon or semicolon; move " + path);
  }
  const bool has_space = path.contains(' ');
  if (has_space) append_to_list("LD_LIBRARY_PATH", library_path(""));
  append_to_list("LD_PRELOAD", has_space ? name : path);
}

// Julia looks its BLAS up by handle, which preloading does not reach, so it has to load a script.
void add_script_for_julia(std::vector<std::string>& command) {
  const std::string name = std::filesystem::path(command.front()).filename();
  if (!name.starts_with("julia") || name.find_first_not_of("-.0123456789", 5) != std::string::npos) return;
  const bool has_channel = command.size() > 1 && command[1].starts_with('+');  // which juliaup wants first
  command.insert(command.begin() + (has_channel ? 2 : 1), "--load=" + library_path("hoist/hoist.jl"));
}

[[noreturn]] void become(std::vector<std::string> command) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  execvp(words[0], words.data());
  const int error = errno;
  std::fprintf(stderr, "hoist: cannot run '%s': %s\n", printable(command[0]).c_str(), std::strerror(error));
  _exit(error == ENOENT ? not_found : cannot_execute);
}

// Runs the command, passes it the signals that this process is sent, and returns its status from waitpid.
int supervise(const std::vector<std::string>& command) {
  sigset_t relayed;
  sigset_t original_mask;
  sigfillset(&relayed);
  for (const int job_control : {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT}) sigdelset(&relayed, job_control);
  sigprocmask(SIG_BLOCK, &relayed, &original_mask);
  const auto original_action = std::signal(SIGCHLD, SIG_DFL);  // If it is ignored, the status is lost.
  const pid_t program = fork();
  if (program < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  if (program == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    std::signal(SIGCHLD, original_action);
    sigprocmask(SIG_SETMASK, &original_mask, nullptr);
    become(command);
  }
  int status = 0;
  while (waitpid(program, &status, WNOHANG) == 0) {
    siginfo_t signal{};
    if (sigwaitinfo(&relayed, &signal) < 0 || signal.si_signo == SIGCHLD) continue;
    // The terminal's keys reach the program by themselves.
    const bool from_keyboard = signal.si_code == SI_KERNEL && (signal.si_signo == SIGINT || signal.si_signo == SIGQUIT);
    if (!from_keyboard && signal.si_pid != program) kill(program, signal.si_signo);
  }
  return status;
}

// A shell tells a death by a signal from any exit status: only the first ends a loop at Ctrl-C.
int end_like(int wait_status) {
  if (WIFEXITED(wait_status)) return WEXITSTATUS(wait_status);
  const int signal = WTERMSIG(wait_status);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(signal, SIG_DFL);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  raise(signal);
  return 128 + signal;
}

int run_with_summary(const RunOptions& options) {
  const TemporaryFolder folder;
  const std::string log = folder.path() + "/log";
  setenv("HOIST_SUMMARY_FILE", log.c_str(), 1);
  const Stopwatch watch;
  const int status = supervise(options.command);
  const double seconds = watch.seconds();
  dispatch::Summary summary = read_summary(log, status != 0);
  summary.wall_seconds = seconds;
  const bool never_ran =
      WIFEXITED(status) && (WEXITSTATUS(status) == not_found || WEXITSTATUS(status) == cannot_execute);
  if (options.json) {
    std::fputs((encode(summary) + '\n').c_str(), stderr);
  } else if (summary.routines.empty() && WIFSIGNALED(status)) {
    std::fputs("hoist: a signal ended the program before it could write its summary\n", stderr);
  } else if (!summary.routines.empty() || !never_ran) {
    std::fputs(describe(summary).c_str(), stderr);
  }
  return status;
}

}  // namespace

int run(RunOptions options) {
  if (options.command.empty()) throw UsageError("name a program, as in `hoist run octave script.m`");
  preload(options.wide_integers ? "libhoist64.so.0" : "libhoist.so.0");
  if (!options.wide_integers) add_script_for_julia(options.command);
  if (!options.summary && !options.json) become(options.command);
  return end_like(run_with_summary(options));
}

}  // namespace hoist::cli
