#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "cli/runner.hpp"

namespace hoist::cli {

// One library's result for one case.
struct Row {
  Case call;
  std::string library;
  Outcome outcome;
  Index tile = 0;    // NVBLAS's best
  double ratio = 0;  // its time over Hoist's, or 0 if either has none
};

// A library in a comparison. NVBLAS reads its tile size once, so it takes a process for each.
class Contender {
 public:
  // `text` is openblas, nvblas, a path, or a name that the loader finds with or without lib and .so.
  Contender(const std::string& text, const Method& method, const std::vector<Index>& nvblas_tiles);
  Contender(std::string name, const Library& library, const Method& method);

  const std::string& name() const { return name_; }
  // Throws UsageError if the library cannot be loaded.
  void start(const Case& first) { runners_[largest_useful(first)].start(); }
  Row run(const Case& call);
  // With the row's tile, and without Hoist's log.
  Outcome run_again(const Row& row);

 private:
  std::size_t largest_useful(const Case& call) const;

  std::string name_;
  TemporaryFolder folder_;
  std::vector<Index> tiles_{0};  // ascending, one for each runner
  std::deque<Runner> runners_;
  std::optional<Runner> unlogged_;  // Hoist again, for the calls that it forwards
};

bool is_nvblas(const std::string& text);

}  // namespace hoist::cli
