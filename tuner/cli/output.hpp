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

/// On one line, whatever the text holds.
void print_line(std::string text);
void print_table(const Table& table);
/// A line for each member.
void print_fields(const nlohmann::ordered_json& object);
void print_json(const nlohmann::ordered_json& value);

/// Runs a command and turns its exception into a message and an exit status: 2 for wrong usage, else 1.
int report_errors(const char* program, bool as_json, const std::function<int()>& command);

}  // namespace kiln::cli
