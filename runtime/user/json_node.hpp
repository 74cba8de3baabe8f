#pragma once

#include <nlohmann/json.hpp>
#include <optional>

namespace kiln::user {

/// A value in a JSON file that people write. Each accessor's error says where the value is, and what it
/// should be.
class JsonNode {
 public:
  /// Comments are allowed, and a repeated key is not.
  static nlohmann::ordered_json parse(const std::string& text, const std::string& file);

  JsonNode(const nlohmann::ordered_json& value, std::string file, std::string path = "")
      : value_(&value), file_(std::move(file)), path_(std::move(path)) {}

  const nlohmann::ordered_json& value() const { return *value_; }
  /// Such as "scale.json: arguments[1].length".
  std::string place() const { return path_.empty() ? file_ : file_ + ": " + path_; }
  [[noreturn]] void refuse(const std::string& cause) const;

  /// It must be an object with no other keys.
  void allow_keys(std::initializer_list<std::string_view> keys) const;
  std::optional<JsonNode> find(const std::string& key) const;
  JsonNode operator[](const std::string& key) const;

  /// None if the key is absent.
  std::vector<std::pair<std::string, JsonNode>> members_of(const std::string& key) const;
  std::vector<JsonNode> elements(std::size_t least, std::size_t most) const;

  std::string text() const;
  double real() const;
  std::int64_t integer(std::int64_t least, std::int64_t most) const;
  /// Its text's place among the choices.
  std::size_t one_of(const std::vector<std::string>& choices) const;

 private:
  void require(bool holds, const std::string& wanted) const;

  const nlohmann::ordered_json* value_;
  std::string file_;
  std::string path_;
};

}  // namespace kiln::user
