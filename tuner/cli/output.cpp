#include "tuner/cli/output.hpp"

#include <nlohmann/json.hpp>

#include "tuner/usage_error.hpp"

namespace kiln::cli {

std::string printable(std::string_view text) {
  std::string safe(text);
  for (std::size_t i = 0; i < safe.size(); ++i) {
    const auto byte = static_cast<unsigned char>(safe[i]);
    // The second range of controls, U+0080 to U+009F, takes two bytes.
    if (byte == 0xc2 && i + 1 < safe.size() && static_cast<unsigned char>(safe[i + 1]) < 0xa0)
      safe.replace(i, 2, "?");
    if ((byte < ' ' && byte != '\n') || byte == 0x7f) safe[i] = '?';
  }
  return safe;
}

void print_line(std::string text) {
  std::ranges::replace(text, '\n', ' ');
  fmt::print("{}\n", printable(text));
}

void print_table(const Table& table) {
  // One long cell must not pad every other row.
  constexpr std::size_t widest_column = 120;
  std::vector<std::size_t> widths(table.front().size());
  for (const auto& row : table)
    for (std::size_t i = 0; i + 1 < row.size(); ++i)
      widths[i] = std::clamp(row[i].size(), widths[i], widest_column);
  for (const auto& row : table) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) line += fmt::format("{:{}}  ", row[i], widths[i]);
    print_line(line.substr(0, line.find_last_not_of(' ') + 1));
  }
}

void print_fields(const nlohmann::ordered_json& object) {
  Table table;
  for (const auto& [name, value] : object.items()) {
    if (value.is_number_float()) {
      table.push_back({name, fmt::format("{:.4g}", value.get<double>())});
    } else {
      table.push_back({name, value.is_string() ? value.get<std::string>() : value.dump()});
    }
  }
  print_table(table);
}

void print_json(const nlohmann::ordered_json& value) {
  // As ASCII, since JSON lets the second range of controls through.
  fmt::print("{}\n", value.dump(2, ' ', true, nlohmann::json::error_handler_t::replace));
}

int report_errors(const char* program, bool as_json, const std::function<int()>& command) {
  try {
    const int status = command();
    if (std::fflush(stdout) != 0)
      throw std::system_error(errno, std::generic_category(), "cannot write the output");
    return status;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}: {}\n", program, printable(error.what()));
    if (as_json) print_json({{"ok", false}, {"error", error.what()}});
    return dynamic_cast<const tuner::UsageError*>(&error) ? 2 : 1;
  }
}

}  // namespace kiln::cli
