#include "tuner/workloads/request.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "tuner/patterns/pattern.hpp"
#include "tuner/usage_error.hpp"

namespace kiln::tuner {

Request complete(Request request, const std::vector<Flag>& flags, const std::string& operation) {
  for (const auto& [name, value] : request)
    if (!std::ranges::contains(flags, name, &Flag::name))
      throw UsageError("{} takes no --{}", operation, name);
  for (const Flag& flag : flags) {
    const std::string& value = request.try_emplace(flag.name, flag.default_value).first->second;
    if (!flag.choices.empty() && !std::ranges::contains(flag.choices, value))
      throw UsageError("--{} is '{}', but for {} must be one of: {}", flag.name, value, operation,
                       fmt::join(flag.choices, ", "));
  }
  return request;
}

std::string request_as_text(Request request) {
  std::error_code unreadable;
  if (const auto matrix = request.find(matrix_flag().name);
      matrix != request.end() && std::filesystem::is_regular_file(matrix->second, unreadable))
    matrix->second = std::filesystem::absolute(matrix->second);
  return nlohmann::json(request).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

Request request_from_text(const std::string& text) { return nlohmann::json::parse(text); }

std::int64_t whole_number(const Request& request, const std::string& name, std::int64_t least,
                          std::int64_t most) {
  const auto number = parse_number<std::int64_t>(request.at(name));
  if (!number || *number < least || *number > most)
    throw UsageError("--{} is '{}', but must be a whole number from {} to {}", name, request.at(name), least,
                     most);
  return *number;
}

double real_number(const Request& request, const std::string& name) {
  const std::string_view text = request.at(name);
  const auto number = parse_number<double>(text.substr(text.starts_with('+') ? 1 : 0));
  if (!number || !std::isfinite(static_cast<float>(*number)))
    throw UsageError("--{} is '{}', but must be a number from -3e38 to 3e38", name, request.at(name));
  return *number;
}

Flag matrix_flag() {
  return {"matrix", "uniform:4096:8",
          fmt::format("The pattern: a .mtx or .mtx.gz file, or {}", generator_forms())};
}

Flag index_flag() { return {"index", "i32", "The index type", {"i32", "i64"}}; }
Flag beta_flag() { return {"beta", "0", "The factor of C's old values"}; }
Flag interface_flag() {
  return {"interface", "c", "The interface that the call goes through, if it can", {"c", "c++"}};
}

const ElementType& type_of(const Request& request) {
  return *std::ranges::find(element_types, request.at("type"), &ElementType::name);
}

kiln_indextype index_type_of(const Request& request) {
  return request.at("index") == "i64" ? kiln_indextype_i64 : kiln_indextype_i32;
}

kiln_order order_of(const Request& request, const std::string& name) {
  return request.at(name) == "row" ? kiln_order_row : kiln_order_column;
}

const void* misalignment_of(const Request& request) {
  const ElementType& type = type_of(request);
  const std::int64_t offset = whole_number(request, "align", 2, 16) % 16;
  if (offset % type.alignment() != 0)
    throw UsageError("--align is {}, but {} needs at least {}", offset, type.name, type.alignment());
  return reinterpret_cast<const void*>(offset);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace kiln::tuner
