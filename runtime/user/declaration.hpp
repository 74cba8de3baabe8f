// What a user's JSON file says of a kernel.
#pragma once

#include <variant>

#include "runtime/engine/operation.hpp"
#include "runtime/user/expression.hpp"
#include "runtime/user/value_types.hpp"

namespace kiln::user {

constexpr std::size_t most_tunables = 32;
constexpr std::size_t most_parameters = 64;

/// What expressions read. First come a problem's traits, which are the types, as their sizes in bytes, and
/// the sizes.
using Values = std::array<std::int64_t, 2 * Problem::most_traits + most_tunables + 4>;

namespace place {
/// By trait, the largest value that a size has within the problem.
constexpr std::size_t first_bucket = Problem::most_traits;
constexpr std::size_t first_tunable = first_bucket + Problem::most_traits;
constexpr std::size_t wave_size = first_tunable + most_tunables;
constexpr std::size_t compute_units = wave_size + 1;
constexpr std::size_t element = wave_size + 2;
constexpr std::size_t random = wave_size + 3;
}  // namespace place

struct TypeVariable {
  std::string name;
  std::vector<ValueType> choices;
};

struct Size {
  std::string name;
  /// None if it is exact.
  std::optional<Buckets> buckets;
  std::int64_t typical;
  std::int64_t least;
  std::int64_t most;
  std::int64_t multiple_of;

  std::int64_t trait_for(std::int64_t value) const { return buckets ? buckets->of(value) : value; }
};

enum class Direction { in, out, inout };

struct RandomFill {
  /// Without one, the range suits the type.
  std::optional<std::pair<double, double>> range;
};

struct Parameter {
  std::string name;
  /// Its own, unless it has a variable's.
  ValueType type = ValueType::i64;
  std::optional<std::size_t> type_variable{};
  /// The size that a scalar gives.
  std::optional<std::size_t> size{};
  /// Only an array has one.
  std::optional<Expression> length{};
  Direction direction = Direction::in;
  std::variant<RandomFill, double, Expression> fill{};
  /// False for a size that the caller gives and the kernel does not take.
  bool is_passed = true;
};

struct Entry {
  /// As C++ would name the function, with any template arguments.
  std::string function;
  std::vector<Expression> block;
  std::vector<Expression> grid;
  std::optional<Expression> shared_bytes;
};

struct Declaration {
  std::string name;
  /// From the JSON file's folder.
  std::string source;
  std::vector<TypeVariable> types;
  std::vector<Size> sizes;
  std::vector<Tunable> tunables;
  std::vector<Expression> constraints;
  std::vector<Parameter> parameters;
  Entry kernel;
  std::optional<Entry> reference;
  std::optional<double> tolerance;

  std::size_t trait_of_size(std::size_t size) const { return types.size() + size; }
  ValueType type_of(const Parameter& parameter, const Problem& problem) const {
    if (!parameter.type_variable) return parameter.type;
    return types[*parameter.type_variable]
        .choices[static_cast<std::size_t>(problem[*parameter.type_variable])];
  }
};

/// `file` starts the errors.
Declaration parse_declaration(const std::string& json, const std::string& file);

}  // namespace kiln::user
