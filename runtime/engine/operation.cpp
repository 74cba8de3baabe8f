#include "runtime/engine/operation.hpp"

#include <cmath>

#include "runtime/engine/fields.hpp"
#include "runtime/support/error.hpp"

namespace kiln {
namespace {

void append_field(std::string& text, const std::string& name, const std::string& value) {
  text += fmt::format("{}{}={}", text.empty() ? "" : " ", name, value);
}

std::optional<std::int64_t> parse_value(const Trait& trait, std::string_view text) {
  if (trait.labels.empty()) {
    const std::int64_t size = parse_number<std::int64_t>(text).value_or(0);
    if (size < 1 || (size > trait.exact_to && trait.buckets.of(size) != size)) return std::nullopt;
    return size;
  }
  const auto label = std::ranges::find(trait.labels, text);
  if (label == trait.labels.end()) return std::nullopt;
  return label - trait.labels.begin();
}

std::optional<int> parse_value(const Tunable& tunable, const std::string& text) {
  const auto value = parse_number<int>(text);
  return value && std::ranges::contains(tunable.values, *value) ? value : std::nullopt;
}

template <class Declaration, class Values>
bool parse_values(const std::vector<Declaration>& declarations, std::string_view text, Values& values) {
  const std::optional<Fields> fields = parse_fields(text);
  if (!fields || fields->size() != declarations.size()) return false;
  for (std::size_t i = 0; i < declarations.size(); ++i) {
    const auto field = fields->find(declarations[i].name);
    const auto value = field == fields->end() ? std::nullopt : parse_value(declarations[i], field->second);
    if (!value) return false;
    values[i] = *value;
  }
  return true;
}

}  // namespace

std::string Trait::text_of(std::int64_t value) const {
  return labels.empty() ? std::to_string(value) : labels.at(static_cast<std::size_t>(value));
}

double Trait::distance(std::int64_t a, std::int64_t b) const {
  if (a == b) return 0;
  return weight * (labels.empty() ? std::abs(std::log2(static_cast<double>(a) / static_cast<double>(b))) : 1);
}

Operation::Operation(std::string name, std::vector<Trait> traits, std::vector<Tunable> tunables)
    : name_(std::move(name)), traits_(std::move(traits)), tunables_(std::move(tunables)) {
  if (traits_.size() > Problem::most_traits)
    fail(kiln_status_invalid_size, "{} has {} traits; the limit is {}", name_, traits_.size(),
         Problem::most_traits);
}

std::string Operation::to_text(const Problem& problem) const {
  std::string text;
  for (std::size_t i = 0; i < traits_.size(); ++i)
    append_field(text, traits_[i].name, traits_[i].text_of(problem[i]));
  return text;
}

std::string Operation::to_text(const Config& config) const {
  std::string text;
  for (std::size_t i = 0; i < tunables_.size(); ++i)
    append_field(text, tunables_[i].name, std::to_string(config[i]));
  return text;
}

std::string Operation::command_scope(const Problem& problem) const {
  return fmt::format("{} --problem {}", file().empty() ? name_ : shell_word(file()),
                     shell_word(to_text(problem)));
}

std::optional<Problem> Operation::parse_problem(std::string_view text) const {
  Problem problem{this};
  return parse_values(traits_, text, problem.traits) ? std::optional(problem) : std::nullopt;
}

std::optional<Config> Operation::parse_config(std::string_view text) const {
  Config config(tunables_.size());
  return parse_values(tunables_, text, config) ? std::optional(config) : std::nullopt;
}

double Operation::distance(const Problem& a, const Problem& b) const {
  double total = 0;
  for (std::size_t i = 0; i < traits_.size(); ++i) total += traits_[i].distance(a[i], b[i]);
  return total;
}

}  // namespace kiln
