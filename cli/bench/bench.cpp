#include "cli/bench/bench.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <numeric>
#include <random>
#include <set>
#include <span>

#include "base/text.hpp"
#include "cli/bench/chart.hpp"
#include "cli/bench/contender.hpp"
#include "cli/json.hpp"
#include "cli/system/progress.hpp"
#include "trials/selection.hpp"

namespace hoist::cli {
namespace {

std::vector<Case> list_cases(const BenchOptions& options) {
  if (options.routines.empty()) throw UsageError("name a routine, as in `hoist bench dgemm`; --list shows them all");
  std::vector<Case> cases;
  std::set<std::string> seen;
  for (const std::string& text : options.routines) {
    for (Case routine : select_routines(text, options.precisions)) {
      routine.beta = options.beta;
      routine.padding = options.padding;
      for (const std::string& size : options.sizes) {
        const Case call = with_shape(routine, parse_shape(size));
        if (seen.insert(call.label() + ' ' + call.shape()).second) cases.push_back(call);
      }
    }
  }
  return cases;
}

Method choose_method(const BenchOptions& options) {
  constexpr Index most_kept = Index{12} << 30;
  Index processes = 1;
  for (const std::string& text : options.against) processes += is_nvblas(text) ? std::ssize(options.nvblas_tiles) : 1;
  return {.repeat = options.repeat,
          .trial = {.fresh_outputs = options.fresh_outputs},
          .kept_memory = std::min(most_kept, physical_memory() / (2 * processes)),
          .timeout = options.timeout};
}

class Table {
 public:
  Table(const std::vector<Case>& cases, const std::deque<Contender>& contenders) {
    for (const Case& call : cases) size_width_ = std::max(size_width_, call.shape().size());
    for (const Contender& each : contenders) library_width_ = std::max(library_width_, each.name().size());
  }

  void print(const Row& row, const std::string& device) {
    const Outcome& outcome = row.outcome;
    if (device != device_) {
      device_ = device;
      print_now("Device: " + device + "\n");
      print_line({"routine", "size", "library", "ms", "GFLOP/s", "ratio", "residual", "route"});
    }
    Cells cells{row.call.label(), row.call.shape(), row.library};
    if (outcome.state == Outcome::measured) {
      cells[3] = fmt::format("{:.{}f}", 1e3 * outcome.seconds, outcome.seconds < 1e-3 ? 5 : 2);
      cells[4] = fmt::format("{:.1f}", outcome.gigaflops());
      cells[5] = row.ratio > 0 ? fmt::format("{:.2f}", row.ratio) : "";
      cells[6] = fmt::format("{:.2g}", outcome.residual);
      cells[7] = row.tile > 0 ? fmt::format("tile {}", row.tile) : outcome.describe_route();
      if (outcome.is_wrong()) cells[7] += " WRONG";
    } else if (outcome.state == Outcome::failed) {
      cells[7] = "FAILED: " + outcome.message.str();
    }
    print_line(cells);
  }

 private:
  using Cells = std::array<std::string, 8>;

  void print_line(const Cells& cells) const {
    const std::string line =
        fmt::format("{:<11} {:>{}}  {:<{}} {:>10} {:>9} {:>6} {:>9}  {}", cells[0], cells[1], size_width_, cells[2],
                    library_width_, cells[3], cells[4], cells[5], cells[6], cells[7]);
    print_now(fmt::format("{}\n", trimmed(line)));
  }

  std::size_t size_width_ = 4;
  std::size_t library_width_ = 7;
  std::string device_;
};

void write_chart(const std::string& path, const std::vector<Row>& rows, const std::string& device) {
  if (!(std::ofstream(path) << draw_chart(rows, device) << std::flush)) {
    throw UsageError(fmt::format("cannot write the chart to '{}': {}", path, std::strerror(errno)));
  }
}

bool is_short_and_on_the_cpu(const Outcome& ours) {
  const std::string reason = ours.reason.str();
  return (reason == "small" || reason == "slower" || ours.route.str() == "forwarded") && ours.seconds < 0.05;
}

// Such a call takes less time than its log does, and its time depends on which process ran before it.
void time_in_shuffled_rounds(std::deque<Contender>& contenders, std::span<Row> rows) {
  constexpr int rounds = 3;
  std::vector<std::size_t> order(rows.size());
  std::ranges::iota(order, 0);
  std::random_device random;
  for (int round = 0; round < rounds; ++round) {
    std::ranges::shuffle(order, random);
    for (const std::size_t i : order) {
      Outcome& outcome = rows[i].outcome;
      if (outcome.state != Outcome::measured) continue;
      const Outcome again = contenders[i].run_again(rows[i]);
      if (again.state == Outcome::measured && (round == 0 || again.seconds < outcome.seconds))
        outcome.seconds = again.seconds;
    }
  }
}

}  // namespace

Status bench(const BenchOptions& options) {
  if (options.list) {
    print_now(describe_routines());
    return success;
  }
  const std::vector<Case> cases = list_cases(options);
  const Method method = choose_method(options);
  std::deque<Contender> contenders;
  if (!options.default_routing) setenv("HOIST_THRESHOLD", "0", 0);
  contenders.emplace_back("hoist", Library::hoist(), method);
  for (const std::string& text : options.against) contenders.emplace_back(text, method, options.nvblas_tiles);
  for (Contender& contender : contenders) contender.start(cases.front());

  std::vector<Row> rows;
  std::string device = "none";
  if (!options.plot.empty()) write_chart(options.plot, rows, device);
  Table table(cases, contenders);
  JsonList json;
  for (const Case& call : cases) {
    const std::size_t first = rows.size();
    const auto print = [&](Row& row) {
      const Outcome& ours = rows[first].outcome;
      if (!ours.device.str().empty()) device = ours.describe_device();
      if (ours.seconds > 0) row.ratio = row.outcome.seconds / ours.seconds;
      options.json ? json.print(to_json(row)) : table.print(row, device);
    };
    bool needs_rounds = false;
    for (Contender& contender : contenders) {
      show_progress(static_cast<double>(rows.size()) / static_cast<double>(cases.size() * contenders.size()),
                    fmt::format("{} {} on {}", call.label(), call.shape(), contender.name()));
      rows.push_back(contender.run(call));
      needs_rounds = is_short_and_on_the_cpu(rows[first].outcome);
      if (!needs_rounds) print(rows.back());
    }
    if (needs_rounds) {
      time_in_shuffled_rounds(contenders, std::span(rows).subspan(first));
      std::ranges::for_each(std::span(rows).subspan(first), print);
    }
    if (!options.plot.empty()) write_chart(options.plot, rows, device);
  }
  if (options.json) json.finish();
  return std::ranges::any_of(rows, [](const Row& row) { return row.outcome.is_wrong(); }) ? failure : success;
}

}  // namespace hoist::cli
