#include "cli/bench/chart.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

namespace hoist::cli {
namespace {

constexpr double margin = 20;
constexpr double header_height = 96;
constexpr double panel_height = 250;
constexpr double axis_width = 44;
constexpr double plot_top = 44;
constexpr double plot_height = 164;
constexpr double bar_width = 20;
constexpr double letter_width = 6.6;
// From Okabe and Ito's palette, which colour-blind readers can tell apart.
constexpr std::array colours{"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#777777"};

using Panel = std::span<const Row>;

std::string text(double x, double y, const std::string& words, const char* attributes = "") {
  std::string escaped;
  for (const char letter : words) {
    escaped += letter == '<' ? "&lt;" : letter == '>' ? "&gt;" : letter == '&' ? "&amp;" : std::string(1, letter);
  }
  return fmt::format("<text x='{:.1f}' y='{:.1f}' {}>{}</text>\n", x, y, attributes, escaped);
}

std::string box(double x, double y, double width, double height, const char* colour) {
  return fmt::format("<rect x='{:.1f}' y='{:.1f}' width='{:.1f}' height='{:.1f}' fill='{}'/>\n", x, y, width, height,
                     colour);
}

double text_width(const std::string& words) { return letter_width * static_cast<double>(words.size()); }

double speed(const Row& row) {
  return row.outcome.state == Outcome::measured && !row.outcome.is_wrong() ? row.outcome.gigaflops() : 0;
}

// 1, 2 or 5 times a power of ten, such that five steps reach the value.
double grid_step(double highest) {
  const double power = std::pow(10, std::floor(std::log10(highest / 5)));
  for (const double factor : {1, 2, 5}) {
    if (5 * factor * power >= highest) return factor * power;
  }
  return 10 * power;
}

bool same_case(const Row& a, const Row& b) {
  return a.call.label() == b.call.label() && a.call.sizes() == b.call.sizes();
}

std::string draw_panel(Panel panel, std::size_t libraries, double width) {
  double highest = 1e-6;
  for (const Row& row : panel) highest = std::max(highest, speed(row));
  const double unit = highest >= 2000 ? 1000 : 1;
  const double step = grid_step(highest);
  const int steps = static_cast<int>(std::ceil(highest / step));
  const auto level = [&](double value) { return plot_top + plot_height * (1 - value / (step * steps)); };

  std::string svg = text(0, 18, panel[0].call.label() + (unit > 1 ? ", TFLOP/s" : ", GFLOP/s"), "font-weight='bold'");
  for (int line = 0; line <= steps; ++line) {
    svg += box(axis_width, level(line * step), width - axis_width, 1, line == 0 ? "#555" : "#e2e2e2");
    svg += text(axis_width - 6, level(line * step) + 4, fmt::format("{:g}", line * step / unit), "text-anchor='end'");
  }
  const double cases = static_cast<double>(panel.size()) / static_cast<double>(libraries);
  const double case_width = (width - axis_width) / cases;
  double centre = axis_width - case_width / 2;
  for (std::size_t index = 0; index < panel.size(); ++index) {
    const Row& row = panel[index];
    const std::size_t library = index % libraries;
    if (library == 0) {
      centre += case_width;
      svg += text(centre, level(0) + 17, row.call.shape(), "text-anchor='middle'");
    }
    if (speed(row) == 0) continue;
    const double left = centre + bar_width * (static_cast<double>(library) - static_cast<double>(libraries) / 2);
    const double top = level(speed(row));
    svg += box(left + 1, top, bar_width - 2, level(0) - top, colours[library % colours.size()]);
    if (library > 0 && row.ratio > 0) {
      svg += text(left + bar_width / 2, top - 4, fmt::format("{:.{}f}", row.ratio, row.ratio < 9.95 ? 1 : 0),
                  "text-anchor='middle' font-size='10'");
    }
  }
  return svg;
}

}  // namespace

std::string draw_chart(const std::vector<Row>& rows, const std::string& device) {
  const std::size_t libraries = std::ranges::count_if(rows, [&](const Row& row) { return same_case(row, rows[0]); });
  std::vector<Panel> panels;
  double panel_width = 400;
  double case_width = bar_width * static_cast<double>(libraries + 1);
  for (auto first = rows.begin(); first != rows.end(); first += std::ssize(panels.back())) {
    panels.emplace_back(first, std::find_if(first, rows.end(),
                                            [&](const Row& row) { return row.call.label() != first->call.label(); }));
    for (const Row& row : panels.back()) case_width = std::max(case_width, text_width(row.call.shape()) + margin);
    const std::size_t cases = panels.back().size() / libraries;
    panel_width = std::max(panel_width, axis_width + case_width * static_cast<double>(cases));
  }

  const std::string title = "Device: " + device;
  std::string body = text(margin, 30, title, "font-size='16' font-weight='bold'");
  body +=
      text(margin, 52, "From host memory and back. Over a library's bar: its time divided by Hoist's.", "fill='#555'");
  double legend_end = margin;
  for (std::size_t library = 0; library < libraries; ++library) {
    body += box(legend_end, 68, 12, 12, colours[library % colours.size()]) +
            text(legend_end + 17, 78, rows[library].library);
    legend_end += text_width(rows[library].library) + 2 * margin;
  }
  const std::size_t columns = panels.size() > 1 && panel_width < 600 ? 2 : 1;
  double width = std::max({540.0, legend_end, 1.5 * text_width(title) + 2 * margin});
  double height = header_height;
  for (std::size_t index = 0; index < panels.size(); ++index) {
    const double left = margin + static_cast<double>(index % columns) * (panel_width + margin);
    if (index % columns == 0) height += panel_height;
    width = std::max(width, left + panel_width + margin);
    body += fmt::format("<g transform='translate({:.0f} {:.0f})'>\n{}</g>\n", left, height - panel_height,
                        draw_panel(panels[index], libraries, panel_width));
  }
  return fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='{0:.0f}' height='{1:.0f}' viewBox='0 0 {0:.0f} {1:.0f}' "
      "font-family='sans-serif' font-size='12' fill='#222'>\n{2}{3}</svg>\n",
      width, height, box(0, 0, width, height, "#fff"), body);
}

}  // namespace hoist::cli
