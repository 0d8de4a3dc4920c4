// Runs cases on a library in a process of its own, where a crash or a hang costs one result.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/child.hpp"
#include "cli/system/paths.hpp"
#include "fallback/library.hpp"
#include "trials/trial.hpp"

namespace hoist::cli {

using namespace trials;

// A string that can be sent between processes.
class ShortText {
 public:
  ShortText(const std::string& text = "") { text.copy(letters_.data(), letters_.size() - 1); }
  std::string str() const { return letters_.data(); }

 private:
  std::array<char, 400> letters_{};
};

struct Outcome {
  enum State { measured, missing, failed } state = failed;
  ShortText message;   // why it failed
  double seconds = 0;  // the best of the calls
  int calls = 0;
  double flops = 0;
  double residual = 0;
  double residual_limit = 0;
  // What Hoist's log says. The route is "forwarded" for a routine with no device form.
  ShortText route;
  ShortText reason;
  ShortText device;
  ShortText kernels;
  double bytes = 0;

  bool is_wrong() const { return state == failed || (state == measured && !(residual < residual_limit)); }
  double gigaflops() const { return flops / seconds / 1e9; }
  std::string describe_route() const;
  std::string describe_device() const;
};

struct Library {
  std::vector<std::string> files;  // the first that loads is used
  std::map<std::string, std::string> environment;
  bool is_hoist = false;

  static Library hoist() { return {{library_path()}, {}, true}; }
  static Library openblas() { return {{"libopenblas.so.0", fallback::wheels_openblas}}; }
};

struct Method {
  int repeat = 0;  // 0 chooses by how long the calls take
  bool warm_up = true;
  Trial::Options trial;
  Index kept_memory = Index{1} << 30;
  double timeout = 0;  // seconds for one case; 0 is no limit
};

class Runner {
 public:
  Runner(Library library, const Method& method) : library_(std::move(library)), method_(method) {}

  // Starts the process if it is not running. Throws UsageError if the library cannot be loaded.
  void start();
  Outcome run(const Case& call);

 private:
  Library library_;
  Method method_;
  TemporaryFolder folder_;
  std::unique_ptr<Child> child_;
};

}  // namespace hoist::cli
