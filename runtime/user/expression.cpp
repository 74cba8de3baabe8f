#include "runtime/user/expression.hpp"

#include <algorithm>

#include "runtime/support/error.hpp"
#include "runtime/support/text.hpp"

namespace kiln::user {
namespace {

/// It also bounds the recursion.
constexpr std::size_t longest_text = 500;

std::int64_t truth(bool holds) { return holds ? 1 : 0; }

}  // namespace

class Expression::Parser {
 public:
  Parser(Expression& into, const Resolve& resolve) : into_(into), resolve_(resolve), rest_(into.text_) {}

  void parse() {
    if (rest_.size() > longest_text)
      fail(kiln_status_invalid_value, "{}: an expression may have {} characters", into_.origin_,
           longest_text);
    choice();
    skip_spaces();
    if (!rest_.empty()) refuse("an operator");
  }

 private:
  struct Operator {
    std::string_view sign;
    int precedence;
    Kind kind;
  };

  /// A sign comes before any that it starts with.
  static constexpr Operator operators[] = {
      {"||", 1, Kind::either},  {"&&", 2, Kind::both},       {"==", 3, Kind::equal},
      {"!=", 3, Kind::unequal}, {"<<", 5, Kind::shift_left}, {">>", 5, Kind::shift_right},
      {"<=", 4, Kind::at_most}, {">=", 4, Kind::at_least},   {"<", 4, Kind::less},
      {">", 4, Kind::greater},  {"+", 6, Kind::add},         {"-", 6, Kind::subtract},
      {"*", 7, Kind::multiply}, {"/", 7, Kind::divide},      {"%", 7, Kind::remainder}};

  [[noreturn]] void refuse(std::string_view expected) const {
    fail(kiln_status_invalid_value, "{}: in '{}', expected {} {}", into_.origin_, into_.text_, expected,
         rest_.empty() ? "at the end" : fmt::format("before '{}'", rest_));
  }

  void skip_spaces() { rest_ = without_leading(rest_, " \t"); }

  bool take(std::string_view sign) {
    skip_spaces();
    if (!rest_.starts_with(sign)) return false;
    rest_.remove_prefix(sign.size());
    return true;
  }

  void expect(std::string_view sign) {
    if (!take(sign)) refuse(fmt::format("'{}'", sign));
  }

  std::string word() {
    skip_spaces();
    const std::string_view taken(rest_.begin(), std::ranges::find_if_not(rest_, is_word_letter));
    if (taken.empty()) refuse("a number or a name");
    rest_.remove_prefix(taken.size());
    return std::string(taken);
  }

  std::size_t add(const Node& node) {
    into_.nodes_.push_back(node);
    return into_.nodes_.size() - 1;
  }

  std::size_t choice() {
    const std::size_t condition = binary(1);
    if (!take("?")) return condition;
    const std::size_t if_true = choice();
    expect(":");
    return add({Kind::choice, static_cast<std::int64_t>(condition), if_true, choice()});
  }

  std::size_t binary(int least_precedence) {
    for (std::size_t left = unary();;) {
      skip_spaces();
      const auto* next =
          std::ranges::find_if(operators, [&](const Operator& op) { return rest_.starts_with(op.sign); });
      if (next == std::end(operators) || next->precedence < least_precedence) return left;
      take(next->sign);
      left = add({next->kind, 0, left, binary(next->precedence + 1)});
    }
  }

  std::size_t unary() {
    if (take("-")) return add({Kind::subtract, 0, add({Kind::number}), unary()});
    if (take("!")) return add({Kind::equal, 0, add({Kind::number}), unary()});
    if (!take("(")) return starting_with(word());
    const std::size_t inner = choice();
    expect(")");
    return inner;
  }

  std::size_t starting_with(std::string name) {
    if (const auto number = parse_number<std::int64_t>(name)) return add({Kind::number, *number});
    if (take("(")) {
      if (name != "sizeof" && name != "bucket") return call(name);
      name = fmt::format("{}({})", name, word());
      expect(")");
    }
    return add({Kind::name, static_cast<std::int64_t>(resolve_(name))});
  }

  std::size_t call(const std::string& name) {
    for (const auto& [known, kind] :
         {std::pair{"min", Kind::min}, {"max", Kind::max}, {"ceil_div", Kind::ceil_div}}) {
      if (name != known) continue;
      const std::size_t left = choice();
      expect(",");
      const std::size_t right = choice();
      expect(")");
      return add({kind, 0, left, right});
    }
    fail(kiln_status_invalid_value,
         "{}: unknown function '{}'; there are bucket, ceil_div, max, min and sizeof", into_.origin_, name);
  }

  Expression& into_;
  const Resolve& resolve_;
  std::string_view rest_;
};

Expression::Expression(std::string text, std::string origin, const Resolve& resolve)
    : text_(std::move(text)), origin_(std::move(origin)) {
  Parser(*this, resolve).parse();
}

std::int64_t Expression::operator()(std::span<const std::int64_t> values) const {
  const char* fault = nullptr;
  const std::int64_t result = evaluate(nodes_.back(), values, fault);
  if (fault) fail(kiln_status_invalid_value, "{}: '{}' {}", origin_, text_, fault);
  return result;
}

bool Expression::holds(std::span<const std::int64_t> values) const {
  const char* fault = nullptr;
  return evaluate(nodes_.back(), values, fault) != 0 && fault == nullptr;
}

std::int64_t Expression::evaluate(const Node& node, std::span<const std::int64_t> values,
                                  const char*& fault) const {
  const auto value_at = [&](std::size_t index) { return evaluate(nodes_[index], values, fault); };
  switch (node.kind) {
    case Kind::number:
      return node.value;
    case Kind::name:
      return values[static_cast<std::size_t>(node.value)];
    case Kind::choice:
      return value_at(value_at(static_cast<std::size_t>(node.value)) != 0 ? node.left : node.right);
    case Kind::either:
      return truth(value_at(node.left) != 0 || value_at(node.right) != 0);
    case Kind::both:
      return truth(value_at(node.left) != 0 && value_at(node.right) != 0);
    default:
      return combine(node.kind, value_at(node.left), value_at(node.right), fault);
  }
}

std::int64_t Expression::combine(Kind kind, std::int64_t left, std::int64_t right, const char*& fault) {
  std::int64_t result = 0;
  const auto unless = [&](bool overflows) {
    if (overflows) fault = "overflows 64 bits";
    return result;
  };
  switch (kind) {
    case Kind::equal:
      return truth(left == right);
    case Kind::unequal:
      return truth(left != right);
    case Kind::less:
      return truth(left < right);
    case Kind::at_most:
      return truth(left <= right);
    case Kind::greater:
      return truth(left > right);
    case Kind::at_least:
      return truth(left >= right);
    case Kind::min:
      return std::min(left, right);
    case Kind::max:
      return std::max(left, right);
    case Kind::shift_left:
      return unless(right < 0 || right > 62 ||
                    __builtin_mul_overflow(left, std::int64_t{1} << right, &result));
    case Kind::shift_right:
      return right < 0 || right > 63 ? unless(true) : left >> right;
    case Kind::add:
      return unless(__builtin_add_overflow(left, right, &result));
    case Kind::subtract:
      return unless(__builtin_sub_overflow(left, right, &result));
    case Kind::multiply:
      return unless(__builtin_mul_overflow(left, right, &result));
    default:
      break;
  }
  if (right == 0) fault = "divides by zero";
  if (right == 0 || (left == INT64_MIN && right == -1)) return unless(right != 0);
  if (kind == Kind::remainder) return left % right;
  return left / right + truth(kind == Kind::ceil_div && left % right != 0 && (left < 0) == (right < 0));
}

}  // namespace kiln::user
