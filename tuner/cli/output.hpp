#pragma once

#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

namespace kiln::cli {

/// Replaces control characters, so that text from a file or a cache cannot drive the terminal.
std::string printable(std::string_view text);

/// The first row is the heading. A row of one cell is a line across all columns.
using Table = std::vector<std::vector<std::string>>;

void print_table(const Table& table);
void print_json(const nlohmann::ordered_json& value);

/// Runs a command and turns its exception into a message and an exit status: 2 for wrong usage, else 1.
int report_errors(const char* program, bool as_json, const std::function<int()>& command);

}  // namespace kiln::cli
