#include "runtime/user/json_node.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "runtime/support/error.hpp"

namespace kiln::user {

using nlohmann::ordered_json;

ordered_json JsonNode::parse(const std::string& text, const std::string& file) {
  constexpr int deepest = 8;
  using Event = ordered_json::parse_event_t;
  std::vector<std::set<std::string>> keys;
  const auto check = [&](int depth, Event event, const ordered_json& value) {
    if (depth > deepest) fail(kiln_status_invalid_value, "{}: it is nested too deeply", file);
    if (event == Event::object_start) keys.emplace_back();
    if (event == Event::object_end) keys.pop_back();
    if (event == Event::key && !keys.back().insert(value).second)
      fail(kiln_status_invalid_value, "{}: the key {:.60} is given twice", file, value.dump());
    return true;
  };
  try {
    return ordered_json::parse(text, check, true, true);
  } catch (const ordered_json::exception& error) {
    const std::string_view words = error.what();
    fail(kiln_status_invalid_value, "{}: {:.300}", file, words.substr(words.find("] ") + 2));
  }
}

void JsonNode::refuse(const std::string& cause) const {
  fail(kiln_status_invalid_value, "{}: {}", place(), cause);
}

void JsonNode::require(bool holds, const std::string& wanted) const {
  if (!holds) refuse(fmt::format("it is {:.60}, but must be {}", value_->dump(), wanted));
}

void JsonNode::allow_keys(std::initializer_list<std::string_view> keys) const {
  require(value_->is_object(), "an object");
  for (const auto& member : value_->items())
    if (!std::ranges::contains(keys, member.key()))
      refuse(
          fmt::format("unknown key \"{:.60}\"; the keys here are {}", member.key(), fmt::join(keys, ", ")));
}

std::optional<JsonNode> JsonNode::find(const std::string& key) const {
  if (!value_->contains(key)) return std::nullopt;
  return JsonNode(value_->at(key), file_, path_.empty() ? key : path_ + "." + key);
}

JsonNode JsonNode::operator[](const std::string& key) const {
  std::optional<JsonNode> member = find(key);
  if (!member) refuse(fmt::format("\"{}\" is missing", key));
  return *std::move(member);
}

std::vector<std::pair<std::string, JsonNode>> JsonNode::members_of(const std::string& key) const {
  std::vector<std::pair<std::string, JsonNode>> members;
  if (const std::optional<JsonNode> object = find(key)) {
    object->require(object->value().is_object(), "an object");
    for (const auto& member : object->value().items())
      members.emplace_back(member.key(), (*object)[member.key()]);
  }
  return members;
}

std::vector<JsonNode> JsonNode::elements(std::size_t least, std::size_t most) const {
  require(value_->is_array() && value_->size() >= least && value_->size() <= most,
          fmt::format("a list of {} to {} values", least, most));
  std::vector<JsonNode> all;
  all.reserve(value_->size());
  for (const ordered_json& element : *value_)
    all.emplace_back(element, file_, fmt::format("{}[{}]", path_, all.size()));
  return all;
}

std::string JsonNode::text() const {
  require(value_->is_string(), "text");
  return *value_;
}

double JsonNode::real() const {
  require(value_->is_number(), "a number");
  return *value_;
}

std::int64_t JsonNode::integer(std::int64_t least, std::int64_t most) const {
  require(value_->is_number_integer() && value_->get<double>() >= static_cast<double>(least) &&
              value_->get<double>() <= static_cast<double>(most),
          fmt::format("a whole number from {} to {}", least, most));
  return *value_;
}

std::size_t JsonNode::one_of(const std::vector<std::string>& choices) const {
  const auto found = std::ranges::find(choices, value_->is_string() ? text() : "");
  require(found != choices.end(), fmt::format("one of {}", fmt::join(choices, ", ")));
  return static_cast<std::size_t>(found - choices.begin());
}

}  // namespace kiln::user
