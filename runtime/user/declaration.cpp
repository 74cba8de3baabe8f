#include "runtime/user/declaration.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "runtime/support/text.hpp"
#include "runtime/user/json_node.hpp"

namespace kiln::user {
namespace {

constexpr std::int64_t largest_size = std::int64_t{1} << 40;
/// The tuner lists them all, and holds those that are legal.
constexpr double most_combinations = 1e6;

/// When a name has a value. An expression may use the names of some of these.
enum Knowledge : unsigned { of_problem = 1, of_config = 2, of_call = 4, of_device = 8, of_element = 16 };

struct Use {
  unsigned knowledge;
  const char* reason;
};

constexpr Use for_variant{of_problem | of_config,
                          "a variant serves a whole bucket, so use its largest value, as in bucket(n)"};
constexpr Use for_launch{of_problem | of_config | of_call | of_device, "only a fill has it"};
constexpr Use for_length{of_problem | of_call,
                         "all variants share the operands, so this may use only sizes and sizeof"};
constexpr Use for_fill{of_problem | of_call | of_element,
                       "all variants share the operands, so this may use only sizes, sizeof, i and random"};

bool is_identifier(std::string_view text) {
  return !text.empty() && text.size() <= 100 && !parse_number<int>(text.substr(0, 1)) &&
         std::ranges::all_of(text, is_word_letter);
}

std::vector<std::string> type_names() {
  std::vector<std::string> names(value_types.size());
  std::ranges::transform(value_types, names.begin(), &TypeFacts::name);
  return names;
}

class Reader {
 public:
  Declaration read(const JsonNode& top) {
    top.allow_keys({"name", "source", "entry", "types", "sizes", "tunables", "constraints", "block", "grid",
                    "shared_bytes", "arguments", "reference", "tolerance"});
    result_.source = top["source"].text();
    for (const auto& [name, node] : top.members_of("types")) read_type(name, node);
    for (const auto& [name, node] : top.members_of("sizes")) read_size(name, node);
    for (const auto& [name, node] : top.members_of("tunables")) read_tunable(name, node);
    if (const auto constraints = top.find("constraints"))
      for (const JsonNode& node : constraints->elements(0, 100))
        result_.constraints.push_back(expression(node, for_variant));
    read_parameters(top["arguments"]);
    result_.kernel = entry(top, top);
    if (const auto reference = top.find("reference")) {
      if (!reference->value().is_string()) reference->allow_keys({"entry", "block", "grid", "shared_bytes"});
      result_.reference = entry(*reference, top);
    }
    read_name(top);
    if (const auto tolerance = top.find("tolerance")) {
      result_.tolerance = tolerance->real();
      if (result_.tolerance < 0) tolerance->refuse("it must not be negative");
    }
    return std::move(result_);
  }

 private:
  struct Name {
    std::size_t place;
    Knowledge knowledge;
  };

  void check_new(const std::string& name, const JsonNode& node) const {
    if (!is_identifier(name)) node.refuse("a name must be a C identifier");
    if (name == "type" || names_.contains(name) || names_.contains(fmt::format("sizeof({})", name)))
      node.refuse("that name is taken");
  }

  std::size_t next_trait(const JsonNode& node) const {
    const std::size_t trait = result_.types.size() + result_.sizes.size();
    if (trait == Problem::most_traits)
      node.refuse(fmt::format("there may be {} types and sizes in all", trait));
    return trait;
  }

  Expression expression(const JsonNode& node, const Use& use) const {
    const auto resolve = [&](const std::string& name) {
      const auto found = names_.find(name);
      if (found != names_.end() && (found->second.knowledge & use.knowledge) != 0) return found->second.place;
      if (found != names_.end()) node.refuse(fmt::format("{} cannot be used here: {}", name, use.reason));
      std::vector<std::string> known;
      for (const auto& [other, about] : names_)
        if ((about.knowledge & use.knowledge) != 0) known.push_back(other);
      node.refuse(fmt::format("unknown name '{}'; the names here are {}", name, fmt::join(known, ", ")));
    };
    return {node.value().is_number_integer() ? node.value().dump() : node.text(), node.place(), resolve};
  }

  void read_type(const std::string& name, const JsonNode& node) {
    check_new(name, node);
    names_[fmt::format("sizeof({})", name)] = {next_trait(node), of_problem};
    TypeVariable& variable = result_.types.emplace_back(TypeVariable{name, {}});
    for (const JsonNode& choice : node.elements(1, value_types.size())) {
      const auto type = static_cast<ValueType>(choice.one_of(type_names()));
      if (std::ranges::contains(variable.choices, type)) choice.refuse("it is listed twice");
      variable.choices.push_back(type);
    }
  }

  static std::optional<Buckets> buckets_in(const std::optional<JsonNode>& bucket) {
    if (!bucket) return Buckets{1, largest_size, 1};
    if (bucket->value() == "exact") return std::nullopt;
    for (const int bits : {1, 2, 4})
      if (bucket->value() == 1 << bits) return Buckets{1, largest_size, bits};
    bucket->refuse(R"(it must be "exact", or the factor between buckets: 2, 4 or 16)");
  }

  void read_size(const std::string& name, const JsonNode& node) {
    check_new(name, node);
    node.allow_keys({"typical", "bucket", "min", "max", "multiple_of"});
    const auto integer = [&](const char* key, std::int64_t least, std::int64_t otherwise) {
      const std::optional<JsonNode> given = node.find(key);
      return given ? given->integer(least, largest_size) : otherwise;
    };
    const std::optional<Buckets> buckets = buckets_in(node.find("bucket"));
    const std::int64_t least = integer("min", buckets ? 0 : 1, buckets ? 0 : 1);
    const std::int64_t most = integer("max", least, largest_size);
    const Size size{name,  buckets, node["typical"].integer(least, most),
                    least, most,    integer("multiple_of", 1, 1)};
    if (size.typical % size.multiple_of != 0)
      node["typical"].refuse(fmt::format("it must be a multiple of {}", size.multiple_of));
    names_[name] = {next_trait(node), buckets ? of_call : of_problem};
    names_[fmt::format("bucket({})", name)] = {place::first_bucket + next_trait(node), of_config};
    result_.sizes.push_back(size);
  }

  void read_tunable(const std::string& name, const JsonNode& node) {
    check_new(name, node);
    if (result_.tunables.size() == most_tunables)
      node.refuse(fmt::format("there may be {} tunables", most_tunables));
    names_[name] = {place::first_tunable + result_.tunables.size(), of_config};
    Tunable& tunable = result_.tunables.emplace_back(Tunable{name, {}});
    for (const JsonNode& choice : node.elements(1, 1024)) {
      const int value = choice.value().is_boolean() ? choice.value().get<int>()
                                                    : static_cast<int>(choice.integer(-INT32_MAX, INT32_MAX));
      if (std::ranges::contains(tunable.values, value)) choice.refuse("it is listed twice");
      tunable.values.push_back(value);
    }
    combinations_ *= static_cast<double>(tunable.values.size());
    if (combinations_ > most_combinations)
      node.refuse(fmt::format(
          "the tunables so far make {:.0f} combinations, and the limit is {:.0f}; list fewer values",
          combinations_, most_combinations));
  }

  void read_parameters(const JsonNode& list) {
    for (const JsonNode& node : list.elements(1, most_parameters))
      result_.parameters.push_back(parameter(node));
    const std::vector<Parameter>& all = result_.parameters;
    if (std::ranges::count(all, Direction::in, &Parameter::direction) == std::ssize(all))
      list.refuse(R"(an array must have the direction "out" or "inout", or variants could not be checked)");
    for (std::size_t i = 0; i < result_.types.size(); ++i)
      if (!std::ranges::contains(all, i, &Parameter::type_variable))
        list.refuse(
            fmt::format("none has the type {}, so a call could not choose it", result_.types[i].name));
    for (std::size_t i = 0; i < result_.sizes.size(); ++i)
      if (!std::ranges::contains(all, i, &Parameter::size))
        result_.parameters.push_back({.name = result_.sizes[i].name, .size = i, .is_passed = false});
  }

  Parameter parameter(const JsonNode& node) {
    node.allow_keys({"name", "type", "length", "direction", "fill"});
    Parameter read{node["name"].text()};
    if (!is_identifier(read.name)) node["name"].refuse("a name must be a C identifier");
    if (std::ranges::contains(result_.parameters, read.name, &Parameter::name))
      node["name"].refuse("that name is taken");
    std::vector<std::string> types = type_names();
    std::ranges::transform(result_.types, std::back_inserter(types), &TypeVariable::name);
    if (const std::size_t type = node["type"].one_of(types); type < value_types.size()) {
      read.type = static_cast<ValueType>(type);
    } else {
      read.type_variable = type - value_types.size();
    }
    if (node.find("length") || node.find("direction")) {
      read.length = expression(node["length"], for_length);
      read.direction = static_cast<Direction>(node["direction"].one_of({"in", "out", "inout"}));
    }
    if (const auto size = std::ranges::find(result_.sizes, read.name, &Size::name);
        size != result_.sizes.end()) {
      if (read.length || node.find("fill") || read.type_variable || !is_integer(read.type))
        node.refuse("it is named after a size, so it takes an integer type and nothing else");
      read.size = size - result_.sizes.begin();
      size->most = static_cast<std::int64_t>(std::min<long double>(size->most, range_of(read.type).second));
    } else {
      read_fill(node, read);
    }
    return read;
  }

  void read_fill(const JsonNode& node, Parameter& read) const {
    const std::optional<JsonNode> fill = node.find("fill");
    if (fill && read.direction == Direction::out)
      fill->refuse(R"(an array that starts with values has the direction "inout")");
    // Random numbers in an index would take a kernel anywhere.
    const bool may_be_integer =
        read.type_variable ? std::ranges::any_of(result_.types[*read.type_variable].choices, is_integer)
                           : is_integer(read.type);
    if (!fill && read.direction != Direction::out && may_be_integer)
      node.refuse(R"(an integer needs a "fill" to be tuned with, such as 0, "i" or "random % 100")");
    if (!fill || fill->value() == "random") return;
    if (fill->value().is_array()) {
      const std::vector<JsonNode> ends = fill->elements(2, 2);
      read.fill = RandomFill{std::pair(ends[0].real(), ends[1].real())};
    } else if (fill->value().is_number()) {
      read.fill = fill->real();
    } else {
      read.fill = expression(*fill, for_fill);
    }
  }

  /// A reference has the kernel's shape, but for what it gives itself.
  Entry entry(const JsonNode& node, const JsonNode& top) const {
    const auto own_or_kernels = [&](const char* key) { return node.find(key) ? node[key] : top[key]; };
    const auto extent = [&](const JsonNode& given, const Use& use) {
      std::vector<Expression> all;
      for (const JsonNode& one : given.value().is_array() ? given.elements(1, 3) : std::vector{given})
        all.push_back(expression(one, use));
      return all;
    };
    const JsonNode function = node.value().is_string() ? node : node["entry"];
    Entry read{function.text(),
               extent(own_or_kernels("block"), for_variant),
               extent(own_or_kernels("grid"), for_launch),
               {}};
    if (!is_identifier(name_in(read.function)) || read.function.find_first_of(";{}\n") != std::string::npos)
      function.refuse("it must name a kernel, with any template arguments, such as scale<T, UNROLL>");
    if (node.find("shared_bytes") || top.find("shared_bytes"))
      read.shared_bytes = expression(own_or_kernels("shared_bytes"), for_launch);
    return read;
  }

  void read_name(const JsonNode& top) {
    result_.name = top.find("name") ? top["name"].text() : name_in(result_.kernel.function);
    if (!is_identifier(result_.name)) top["name"].refuse("a name must be a C identifier");
  }

  /// Without namespaces and template arguments.
  static std::string name_in(const std::string& function) {
    const std::string qualified = function.substr(0, function.find_first_of(" <"));
    return qualified.substr(qualified.rfind(':') + 1);
  }

  Declaration result_;
  double combinations_ = 1;
  std::map<std::string, Name> names_{{"wave_size", {place::wave_size, of_config}},
                                     {"compute_units", {place::compute_units, of_device}},
                                     {"i", {place::element, of_element}},
                                     {"random", {place::random, of_element}}};
};

}  // namespace

Declaration parse_declaration(const std::string& json, const std::string& file) {
  const nlohmann::ordered_json document = JsonNode::parse(json, file);
  return Reader().read({document, file});
}

}  // namespace kiln::user
