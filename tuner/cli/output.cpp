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

void print_table(const Table& table) {
  std::vector<std::size_t> widths(table.front().size());
  for (const auto& row : table)
    for (std::size_t i = 0; i + 1 < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  for (const auto& row : table) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) line += fmt::format("{:{}}  ", row[i], widths[i]);
    std::ranges::replace(line, '\n', ' ');
    fmt::print("{}\n", printable(line.substr(0, line.find_last_not_of(' ') + 1)));
  }
}

void print_json(const nlohmann::ordered_json& value) {
  fmt::print("{}\n", value.dump(2, ' ', false, nlohmann::json::error_handler_t::replace));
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
