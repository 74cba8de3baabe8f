#include "tuner/workloads/request.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "tuner/usage_error.hpp"

namespace kiln::tuner {

Request complete(Request request, const std::vector<Flag>& flags, const std::string& operation) {
  for (const auto& [name, value] : request)
    if (std::ranges::count(flags, name, &Flag::name) == 0)
      throw UsageError("{} takes no --{}", operation, name);
  for (const Flag& flag : flags) {
    const std::string& value = request.try_emplace(flag.name, flag.default_value).first->second;
    if (!flag.choices.empty() && std::ranges::count(flag.choices, value) == 0)
      throw UsageError("--{} is '{}', but for {} must be one of: {}", flag.name, value, operation,
                       fmt::join(flag.choices, ", "));
  }
  return request;
}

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

}  // namespace kiln::tuner
