#include "cache/winners_json.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>
#include <variant>

namespace kiln::cache {
namespace {

using nlohmann::json;

constexpr int json_format = 1;
constexpr std::size_t longest_text = 16 << 10;

struct Field {
  const char* name;
  std::variant<std::string*, int*, std::int64_t*, double*, bool*> value;
};

/// An entry must have the first few.
constexpr std::size_t required_fields = 5;

std::array<Field, 13> fields_of(Winner& winner) {
  return {{{"architecture", &winner.subject.architecture},
           {"compute_units", &winner.subject.compute_units},
           {"operation", &winner.subject.operation},
           {"problem", &winner.subject.problem},
           {"config", &winner.config},
           {"time_us", &winner.time_us},
           {"default_time_us", &winner.default_time_us},
           {"noise", &winner.noise},
           {"device", &winner.device_name},
           {"input", &winner.input},
           {"on_look_alike", &winner.on_look_alike},
           {"tuned_at", &winner.tuned_at},
           {"build", &winner.build}}};
}

// Each returns what the value should have been, or nothing once it is stored.

std::string assign(std::string& text, const json& value) {
  if (!value.is_string() || value.get_ref<const std::string&>().size() > longest_text ||
      value.get_ref<const std::string&>().contains('\0'))
    return fmt::format("text of at most {} bytes, none of them zero", longest_text);
  text = value;
  return "";
}

std::string assign(bool& flag, const json& value) {
  if (!value.is_boolean()) return "true or false";
  flag = value;
  return "";
}

std::string assign(double& number, const json& value) {
  if (!value.is_number() || value < 0) return "a number from 0";
  number = value;
  return "";
}

template <class Integer>
std::string assign(Integer& number, const json& value) {
  if (!value.is_number_unsigned() || !std::in_range<Integer>(value.get<std::uint64_t>()))
    return fmt::format("a whole number from 0 to {}", std::numeric_limits<Integer>::max());
  number = value;
  return "";
}

/// Takes the parser's events, so that a fault stops it at once, and no document is built.
class Reader {
 public:
  std::vector<Winner> read(std::string_view text) {
    if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))
      refuse("it is UTF-16; save it as UTF-8");
    try {
      [[maybe_unused]] const json emptied = json::parse(
          text, [this](int depth, Event event, const json& value) { return on(depth, event, value); });
    } catch (const json::exception& error) {
      const std::string_view words = error.what();
      refuse(fmt::format("not valid JSON: {:.300}", words.substr(words.find("] ") + 2)));
    }
    for (const char* name : {"kiln_winners", "winners"})
      if (!std::ranges::contains(top_keys_, name)) refuse(fmt::format("\"{}\" is missing", name));
    return std::move(winners_);
  }

 private:
  using Event = json::parse_event_t;

  [[noreturn]] void refuse(const std::string& cause) const {
    throw std::invalid_argument(is_in_list_ ? fmt::format("entry {}: {}", winners_.size() + 1, cause)
                                            : cause);
  }

  void note_key(std::vector<std::string>& keys, const std::string& key, bool is_known) const {
    if (!is_known) refuse(fmt::format("unknown key \"{:.60}\"", key));
    if (std::ranges::contains(keys, key)) refuse(fmt::format("\"{}\" is given twice", key));
    keys.push_back(key);
  }

  /// Returns whether the parser should keep the value.
  bool on(int depth, Event event, const json& value) {
    if (depth == 0 && event != Event::object_start && event != Event::object_end)
      refuse("it must be an object, as `kiln cache export` writes");
    if (depth == 1) on_top(event, value);
    if (depth == 2) return on_entry(event);
    if (depth == 3) on_field(event, value);
    return true;
  }

  void on_top(Event event, const json& value) {
    if (event == Event::key) {
      note_key(top_keys_, value, value == "kiln_winners" || value == "winners");
    } else if (top_keys_.back() == "winners") {
      is_in_list_ = event == Event::array_start;
      if (!is_in_list_ && event != Event::array_end) refuse("\"winners\" must be an array");
    } else if (value.is_number_unsigned() && value > json_format) {
      refuse(fmt::format("it has format {}, from a newer kiln; this one reads format {}", value.dump(),
                         json_format));
    } else if (!value.is_number_unsigned() || value != json_format) {
      refuse(fmt::format("\"kiln_winners\" must be {}", json_format));
    }
  }

  bool on_entry(Event event) {
    if (event == Event::object_start) return true;
    if (event != Event::object_end) refuse("it must be an object");
    const auto fields = fields_of(entry_);
    for (const Field& field : std::span(fields).first(required_fields))
      if (!std::ranges::contains(entry_keys_, field.name))
        refuse(fmt::format("\"{}\" is missing", field.name));
    winners_.push_back(std::exchange(entry_, {}));
    entry_keys_.clear();
    return false;
  }

  void on_field(Event event, const json& value) {
    const auto fields = fields_of(entry_);
    const std::string& key = event == Event::key ? value.get_ref<const std::string&>() : entry_keys_.back();
    const auto* const field = std::ranges::find(fields, key, &Field::name);
    if (event == Event::key) {
      note_key(entry_keys_, key, field != fields.end());
      return;
    }
    // At the start of an object or an array the value is a blank, which suits no field.
    const std::string wanted = std::visit([&](auto* place) { return assign(*place, value); }, field->value);
    if (!wanted.empty()) refuse(fmt::format("\"{}\" must be {}", key, wanted));
  }

  std::vector<Winner> winners_;
  Winner entry_;
  std::vector<std::string> top_keys_;
  std::vector<std::string> entry_keys_;
  bool is_in_list_ = false;
};

}  // namespace

std::string winners_as_json(std::span<const Winner> winners) {
  std::string text = fmt::format(R"({{"kiln_winners": {}, "winners": [)", json_format);
  const char* separator = "\n";
  for (Winner winner : winners) {
    nlohmann::ordered_json entry;
    for (const Field& field : fields_of(winner))
      std::visit([&](const auto* value) { entry[field.name] = *value; }, field.value);
    text += std::exchange(separator, ",\n") + entry.dump(-1, ' ', false, json::error_handler_t::replace);
  }
  return text + "\n]}\n";
}

std::vector<Winner> winners_from_json(std::string_view text) { return Reader().read(text); }

}  // namespace kiln::cache
