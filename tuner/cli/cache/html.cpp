#include "tuner/cli/cache/html.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "tuner/measure/statistics.hpp"

namespace kiln::cli::html {
namespace {

constexpr const char* style = R"css(
:root { color-scheme: light dark; --mark: #2f7fc1; --median: #d9620f; --rule: #8884; }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
h2 { margin-top: 2.5rem; padding-top: 1rem; border-top: 1px solid var(--rule); }
h3 { margin-bottom: 0; }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
th, td { text-align: right; padding: .2rem 0 .2rem 1rem; white-space: nowrap; border-top: 1px solid var(--rule); }
th:first-child, td:first-child { text-align: left; padding-left: 0; white-space: normal; }
td[colspan] { font: 12px ui-monospace, monospace; opacity: .7; border: 0; padding: 0 0 .2rem 1rem; }
summary { cursor: pointer; margin: 1rem 0 .5rem; }
svg { max-width: 100%; height: auto; }
svg text { font-size: 11px; fill: currentColor; text-anchor: middle; }
svg .tick { text-anchor: end; opacity: .7; }
svg .name { font-size: 13px; font-weight: 600; }
svg line { stroke: var(--rule); }
svg rect, svg circle { fill: var(--mark); }
svg circle { opacity: .4; }
svg .median { stroke: var(--median); stroke-width: 2.5; }
)css";

/// A plot's area, and its axis of ratios.
class Frame {
 public:
  static constexpr double left = 42;
  static constexpr double top = 26;
  static constexpr double bottom = 166;

  Frame(double width, double least, double most) : width_(width), least_(least), most_(most) {}

  double inner_width() const { return width_ - left - 8; }
  double y(double ratio) const {
    return bottom -
           (bottom - top) * std::log(std::clamp(ratio, least_, most_) / least_) / std::log(most_ / least_);
  }

  std::string around(const std::string& marks, const std::string& label) const {
    std::string svg =
        fmt::format(R"(<svg width="{0}" height="190" viewBox="0 0 {0} 190" role="img" aria-label="{1}">)",
                    width_, escaped(label));
    double last = INFINITY;
    for (const double tick : {1.0, 1.05, 1.1, 1.25, 1.5, 2.0, 3.0, 4.0, 6.0, 10.0, 20.0, 50.0, 100.0}) {
      if (tick > most_ || last - y(tick) < 18) continue;
      last = y(tick);
      svg += fmt::format(
          R"(<line x1="{0}" x2="{1}" y1="{2:.1f}" y2="{2:.1f}"/><text class="tick" x="{3}" y="{4:.1f}">{5:g}x</text>)",
          left, left + inner_width(), last, left - 5, last + 4, tick);
    }
    return svg + marks + "</svg>\n";
  }

 private:
  double width_;
  double least_;
  double most_;
};

std::string text_at(double x, double y, const std::string& text, const char* kind = "label") {
  return fmt::format(R"(<text class="{}" x="{:.1f}" y="{:.1f}">{}</text>)", kind, x, y, escaped(text));
}

}  // namespace

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char letter : printable(text))
    safe +=
        std::string_view("&<>\"'").contains(letter) ? fmt::format("&#{};", int{letter}) : std::string{letter};
  return safe;
}

std::string page(const std::string& title, const std::string& body) {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{0}</title><style>{1}</style></head>
<body><h1>{0}</h1>
{2}</body></html>
)",
                     escaped(title), style, body);
}

std::string table(const Table& rows) {
  std::string markup = "<table>\n";
  for (const std::vector<std::string>& row : rows) {
    const char* tag = &row == &rows.front() ? "th" : "td";
    const std::string span = row.size() == 1 ? fmt::format(R"( colspan="{}")", rows.front().size()) : "";
    markup += "<tr>";
    for (const std::string& cell : row) markup += fmt::format("<{0}{1}>{2}</{0}>", tag, span, escaped(cell));
    markup += "</tr>\n";
  }
  return markup + "</table>\n";
}

std::string bar_plot(const std::vector<Point>& points, const std::string& axis) {
  const auto [least, most] = std::ranges::minmax(points, {}, &Point::ratio);
  const Frame frame(960, std::clamp(least.ratio, 0.1, 1.0), std::clamp(most.ratio, 1.25, 100.0));
  const double step = std::min(frame.inner_width() / static_cast<double>(points.size()), 48.0);
  std::string marks = text_at(Frame::left + frame.inner_width() / 2, Frame::bottom + 18, axis);
  double x = Frame::left;
  for (const Point& point : points) {
    const double height = std::max(std::abs(frame.y(point.ratio) - frame.y(1)), 1.0);
    marks += fmt::format(
        R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}"><title>{:.2f}x: {}</title></rect>)",
        x + step * 0.1, point.ratio < 1 ? frame.y(1) : frame.y(1) - height, step * 0.8, height, point.ratio,
        escaped(point.label));
    x += step;
  }
  return frame.around(marks, axis);
}

std::string dot_plot(const std::string& title, const std::vector<Column>& columns, double most) {
  const Frame frame(std::max(320.0, 50 + 28 * static_cast<double>(columns.size())), 1, most);
  const double step = frame.inner_width() / static_cast<double>(columns.size());
  const double spread = std::min(step * 0.7, 40.0);
  std::string marks = text_at(Frame::left + frame.inner_width() / 2, 14, title, "name");
  double middle = Frame::left + step / 2;
  for (const Column& column : columns) {
    std::vector<double> ratios;
    for (const Point& point : column.points) {
      const double across =
          (static_cast<double>(ratios.size()) + 0.5) / static_cast<double>(column.points.size());
      marks += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="2.5"><title>{:.2f}x: {}</title></circle>)",
                           middle + (across - 0.5) * spread, frame.y(point.ratio), point.ratio,
                           escaped(point.label));
      ratios.push_back(point.ratio);
    }
    marks += fmt::format(R"(<line class="median" x1="{0:.1f}" x2="{1:.1f}" y1="{2:.1f}" y2="{2:.1f}"/>)",
                         middle - spread / 2, middle + spread / 2, frame.y(tuner::median(ratios)));
    marks += text_at(middle, Frame::bottom + 17, column.name);
    middle += step;
  }
  return frame.around(marks, title);
}

}  // namespace kiln::cli::html
