#include "runtime/user/expression.hpp"

#include "tests/support/sandbox.hpp"

namespace kiln::test {
namespace {

std::int64_t value_of(const std::string& text) {
  const std::array<std::int64_t, 2> values{7, 4};
  return user::Expression(text, "here",
                          [](const std::string& name) { return name == "sizeof(T)" ? 1U : 0U; })(values);
}

// The compiler is the reference.
#define KILN_EXPECT_AS_IN_C(...) EXPECT_EQ(value_of(#__VA_ARGS__), static_cast<std::int64_t>(__VA_ARGS__))

TEST(Expression, ComputesAsCDoes) {
  const std::int64_t n = 7;
  KILN_EXPECT_AS_IN_C(1 + n * 3 - 4 / 2);
  KILN_EXPECT_AS_IN_C(100 - n - 3);
  KILN_EXPECT_AS_IN_C(100 / n / 2 % 5);
  KILN_EXPECT_AS_IN_C((n + 3) / 4 * -n);
  KILN_EXPECT_AS_IN_C(-n / 2 + -n % 2);
  KILN_EXPECT_AS_IN_C(n * 3000000000 * 1000000 + 1);
  EXPECT_EQ(value_of("1 << n + 1 >> 2 < 65"), 1);
  EXPECT_EQ(value_of("n >> 1 << 4"), 48);
  EXPECT_EQ(value_of("n < 7 || n <= 7 && n != 6"), 1);
  EXPECT_EQ(value_of("n == 7 || n > 7 && n >= 8"), 1);
  EXPECT_EQ(value_of("!n + !(n - 7) + (n > 7) + (n >= 7)"), 2);
  EXPECT_EQ(value_of("n < 5 ? 1 : n < 9 ? 2 : 3"), 2);
  EXPECT_EQ(value_of("min(n, 3) + 10 * max(n, sizeof( T ))"), 73);
  EXPECT_EQ(value_of("ceil_div(n, 2) + 10 * ceil_div(8, 2) + 100 * ceil_div(-n, 2)"), -256);
}

TEST(Expression, LooksOnlyAtTheBranchThatItNeeds) {
  for (const char* text : {"n == 7 || 1 / 0", "!(n != 7 && 1 % 0)", "n ? 1 : 1 / 0"})
    EXPECT_EQ(value_of(text), 1) << text;
}

TEST(Expression, NamesItsFault) {
  const std::pair<std::string, const char*> cases[] = {{"n / (n - 7)", "here: 'n / (n - 7)' divides by zero"},
                                                       {"ceil_div(n, 0)", "divides by zero"},
                                                       {"n * 9223372036854775807", "overflows"},
                                                       {"(-9223372036854775807 - 1) % -1", "overflows"},
                                                       {"n << 62", "overflows"},
                                                       {"", "expected a number or a name at the end"},
                                                       {"n +", "expected a number or a name"},
                                                       {"(n", "expected ')'"},
                                                       {"n 2", "expected an operator before '2'"},
                                                       {"1.5", "before '.5'"},
                                                       {"n = 2", "before '= 2'"},
                                                       {"ceil(n)", "unknown function 'ceil'"},
                                                       {"min(n)", "expected ','"},
                                                       {std::string(100'000, '('), "500 characters"}};
  for (const auto& [text, cause] : cases) EXPECT_THAT(error_of([&] { value_of(text); }), HasSubstr(cause));
}

}  // namespace
}  // namespace kiln::test
