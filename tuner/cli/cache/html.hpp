// The pieces of the report's page. All text passes through `escaped`.
#pragma once

#include <string>
#include <vector>

#include "tuner/cli/output.hpp"

namespace kiln::cli::html {

std::string escaped(std::string_view text);

/// With its style, and a policy that lets it run and fetch nothing. `body` is markup.
std::string page(const std::string& title, const std::string& body);

/// A row of one cell is a detail of the row above.
std::string table(const Table& rows);

struct Point {
  /// 1 is the baseline.
  double ratio;
  /// Shown on hovering.
  std::string label;
};

struct Column {
  std::string name;
  std::vector<Point> points;
};

/// A bar for each point, on a logarithmic axis.
std::string bar_plot(const std::vector<Point>& points, const std::string& axis);
/// Each column's points and their median, on a logarithmic axis from 1 to `most`.
std::string dot_plot(const std::string& title, const std::vector<Column>& columns, double most);

}  // namespace kiln::cli::html
