#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace kiln::user {

/// An expression on 64-bit integers, as in C: + - * / % << >>, comparisons, && || ! and ?:, with `min`, `max`
/// and `ceil_div`. Evaluating it allocates nothing, and any thread may.
class Expression {
 public:
  /// Gives the place of a name's value, or throws. It is asked for `sizeof(T)` or `bucket(n)` as one name.
  using Resolve = std::function<std::size_t(const std::string&)>;

  /// `origin` starts its errors.
  Expression(std::string text, std::string origin, const Resolve& resolve);

  const std::string& text() const { return text_; }

  /// A division by zero or an overflow is an error.
  std::int64_t operator()(std::span<const std::int64_t> values) const;
  /// False for those faults too.
  bool holds(std::span<const std::int64_t> values) const;

 private:
  class Parser;

  enum class Kind : std::uint8_t {
    number,
    name,
    choice,
    either,
    both,
    equal,
    unequal,
    less,
    at_most,
    greater,
    at_least,
    add,
    subtract,
    shift_left,
    shift_right,
    multiply,
    divide,
    remainder,
    min,
    max,
    ceil_div
  };

  struct Node {
    Kind kind;
    /// The number, the name's place, or a choice's condition.
    std::int64_t value = 0;
    std::size_t left = 0;
    std::size_t right = 0;
  };

  std::int64_t evaluate(const Node& node, std::span<const std::int64_t> values, const char*& fault) const;
  static std::int64_t combine(Kind kind, std::int64_t left, std::int64_t right, const char*& fault);

  std::string text_;
  std::string origin_;
  /// The last is the whole.
  std::vector<Node> nodes_;
};

}  // namespace kiln::user
