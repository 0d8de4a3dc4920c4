#include "dispatch/log/summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>

namespace hoist::dispatch {
namespace {

using Seconds = std::map<std::string, double>;

std::string largest_of(const Seconds& parts) {
  const auto largest = std::ranges::max_element(parts, {}, &Seconds::value_type::second);
  return largest != parts.end() ? largest->first : "";
}

using Cells = std::array<std::string, 7>;

Cells cells_of(const RoutineTotals& row) {
  std::string why = largest_of(row.cpu_seconds_by_reason);
  if (row.large_on_cpu.contains(why)) why.clear();
  for (const auto& [reason, count] : row.large_on_cpu)
    why += fmt::format("{}{} {}", why.empty() ? "" : ", ", count, reason);
  return {row.routine,
          std::to_string(row.device_calls),
          fmt::format("{:.3f}", row.device_seconds),
          std::to_string(row.cpu_calls),
          fmt::format("{:.3f}", row.cpu_seconds),
          fmt::format("{}", fmt::join(row.sizes, "x")),
          why};
}

// What follows the name of the routine that has the most time on the CPU.
std::string_view remedy_for(std::string_view reason) {
  constexpr std::pair<std::string_view, std::string_view> remedies[] = {
      {"no-gpu-form", "which has no GPU form, so only another method can be much faster"},
      {"small", "whose calls are too small for the device, so try fewer and larger ones"},
      {"slower",
       "whose calls are too thin or too short for this device as it is shared, so try larger blocks or fewer ranks"},
      {"starting", "which ran before the device had started, so try `hoist run --early`"},
      {"no-device", "for which there was no device, and `hoist doctor` says why"},
      {"precision", "whose precision the device lacks, so try the other one"},
      {"rounding", "which was called in a rounding mode that the device lacks"},
      {"memory", "for which there was too little free memory, so check HOIST_DEVICE_MEMORY and ulimit"},
      {"non-finite", "whose operands held Inf or NaN, so check the data"},
      {"graded", "whose rows or columns differ so much in size that only the CPU keeps the small values"},
      {"no-convergence", "whose iteration did not converge on the device"},
      {"failed", "for which the device failed, and `hoist doctor` says more"}};
  const auto* found = std::ranges::find(remedies, reason, [](const auto& each) { return each.first; });
  return found != std::end(remedies) ? found->second : "which had nothing to compute";
}

std::string advice(const Summary& summary, double whole) {
  Seconds reasons;
  double on_cpu = 0;
  double on_device = 0;
  for (const RoutineTotals& row : summary.routines) {
    for (const auto& [reason, seconds] : row.cpu_seconds_by_reason) reasons[reason] += seconds;
    on_cpu += row.cpu_seconds;
    on_device += row.device_seconds;
  }
  if (on_cpu < 0.1 * whole && on_device + summary.start_seconds < 0.5 * whole) {
    return on_device > 0 ? "What is left is the program's own work, which no BLAS can shorten."
                         : "The program spends too little time in BLAS and LAPACK for any library to shorten it much.";
  }
  if (summary.start_seconds > std::max(on_cpu, on_device))
    return "Most of this is the device's start, so give each process more work.";
  if (on_device > on_cpu) return "Most of this already runs on the device.";
  const std::string reason = largest_of(reasons);
  const auto top = std::ranges::max_element(summary.routines, {}, [&](const RoutineTotals& row) {
    const auto part = row.cpu_seconds_by_reason.find(reason);
    return part != row.cpu_seconds_by_reason.end() ? part->second : 0;
  });
  return fmt::format("The most to gain is in {}, {}.", top->routine, remedy_for(reason));
}

struct Page {
  std::string share;
  std::string start;
  std::vector<Cells> table{
      {"routine", "device calls", "seconds", "cpu calls", "seconds", "typical size", "why on the cpu"}};
  std::string advice;
};

Page page_of(const Summary& summary) {
  constexpr std::size_t always_shown = 5;
  const auto& [devices, routines, wall, processes, waited, starting] = summary;
  double inside = waited;
  for (const RoutineTotals& row : routines) inside += row.seconds();
  const double whole = std::max(wall, processes);
  Page page{.advice = advice(summary, whole)};
  page.share =
      inside > whole
          ? fmt::format("{:.2f} s in all, and {:.2f} s in BLAS and LAPACK, added over the threads", wall, inside)
          : fmt::format("{:.2f} s in all, {:.0f}% of it in BLAS and LAPACK{}", wall, 100 * inside / whole,
                        processes > 1.05 * wall ? "; the seconds below are added over the processes" : "");
  page.start = fmt::format("start: calls waited {:.2f} s, and ran on the CPU for {:.2f} s{}", waited, starting,
                           devices.empty() ? "; no device was started" : "");
  RoutineTotals others{"(others)"};
  for (std::size_t i = 0; i < routines.size(); ++i) {
    const RoutineTotals& row = routines[i];
    if (i < always_shown || row.seconds() > 0.01 * inside || row.device_calls > 0 || !row.large_on_cpu.empty()) {
      page.table.push_back(cells_of(row));
    } else {
      others.cpu_calls += row.cpu_calls;
      others.cpu_seconds += row.cpu_seconds;
    }
  }
  if (others.cpu_calls > 0) page.table.push_back(cells_of(others));
  return page;
}

}  // namespace

void Summary::add(const Summary& other) {
  devices.insert(other.devices.begin(), other.devices.end());
  wall_seconds = std::max(wall_seconds, other.wall_seconds);
  process_seconds += other.process_seconds;
  start_seconds += other.start_seconds;
  starting_seconds += other.starting_seconds;
  for (const RoutineTotals& row : other.routines) {
    const auto known = std::ranges::find(routines, row.routine, &RoutineTotals::routine);
    RoutineTotals& totals = known != routines.end() ? *known : routines.emplace_back(RoutineTotals{row.routine});
    if (row.seconds() >= totals.seconds()) totals.sizes = row.sizes;
    totals.device_calls += row.device_calls;
    totals.device_seconds += row.device_seconds;
    totals.cpu_calls += row.cpu_calls;
    totals.cpu_seconds += row.cpu_seconds;
    for (const auto& [reason, seconds] : row.cpu_seconds_by_reason) totals.cpu_seconds_by_reason[reason] += seconds;
    for (const auto& [reason, count] : row.large_on_cpu) totals.large_on_cpu[reason] += count;
  }
  std::ranges::stable_sort(routines, std::greater(), &RoutineTotals::seconds);
}

std::string Summary::text(std::string_view prefix) const {
  const Page page = page_of(*this);
  std::string all = fmt::format("{0}{1}\n{0}{2}\n", prefix, page.share, page.start);
  for (const Cells& row : page.table) {
    const std::string line =
        fmt::format("{:<10}{:>12}{:>9}{:>11}{:>9}  {:<18} {}", row[0], row[1], row[2], row[3], row[4], row[5], row[6]);
    all += fmt::format("{}{}\n", prefix, line.substr(0, line.find_last_not_of(' ') + 1));
  }
  return all + fmt::format("{}{}\n", prefix, page.advice);
}

// All the words are Hoist's own, and none needs escaping.
std::string Summary::html() const {
  const Page page = page_of(*this);
  std::string all = fmt::format("<p>{}<br>{}</p>\n<table>\n<thead><tr><th>{}</th></tr></thead>\n<tbody>\n", page.share,
                                page.start, fmt::join(page.table.front(), "</th><th>"));
  for (const Cells& row : std::span(page.table).subspan(1))
    all += fmt::format("<tr><td>{}</td></tr>\n", fmt::join(row, "</td><td>"));
  return all + fmt::format("</tbody>\n</table>\n<p>{}</p>\n", page.advice);
}

}  // namespace hoist::dispatch
