#include "cache/winners_json.hpp"

#include <nlohmann/json.hpp>

#include "tests/support/records.hpp"

namespace kiln::test {
namespace {

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

std::vector<cache::Winner> two_winners() {
  std::vector winners{winner("n=8", "first", 1799085900000000), winner("n=\"16\"\n\u00e9", "second")};
  winners[0].time_us = 0.1 + 0.2;
  winners[1].on_look_alike = true;
  return winners;
}

TEST(WinnersJson, TheFirstFormatReadsAndIsWhatIsWritten) {
  const std::string text =
      R"({"kiln_winners": 1, "winners": [
{"architecture":"gfx90a","compute_units":104,"operation":"op","problem":"n=8","config":"config","time_us":2.5,)"
      R"("default_time_us":5.0,"noise":0.01,"device":"MI210","input":"input","on_look_alike":false,"tuned_at":1,"build":"build"}
]}
)";
  EXPECT_THAT(cache::winners_from_json(text), ElementsAre(winner("n=8")));
  EXPECT_EQ(cache::winners_as_json(std::vector{winner("n=8")}), text);
}

TEST(WinnersJson, ReadsBackExactlyHoweverItWasSaved) {
  const std::string clean = cache::winners_as_json(two_winners());
  for (const std::string& text :
       {clean, replaced(clean, "\n", "\r\n"), "\xef\xbb\xbf" + replaced(clean, "\n", "\r\n"),
        nlohmann::json::parse(clean).dump(4)})
    EXPECT_EQ(cache::winners_from_json(text), two_winners());
  EXPECT_THAT(cache::winners_from_json(cache::winners_as_json({})), IsEmpty());
}

TEST(WinnersJson, AFaultIsRefusedWithItsEntry) {
  const std::string clean = cache::winners_as_json(two_winners());
  const auto second_is = [&](const std::string& value) { return replaced(clean, R"("second")", value); };
  const std::string deep(1'000'000, '[');
  const std::pair<std::string, const char*> cases[] = {
      {"", "not valid JSON"},
      {std::string("\xff\xfe{\0", 4), "UTF-16"},
      {clean.substr(0, clean.size() - 20), "entry 2: not valid JSON: parse error at line 3"},
      {clean + "x", "not valid JSON"},
      {second_is("\"\xe9\""), "entry 2: not valid JSON"},
      {second_is("7"), R"(entry 2: "config" must be text)"},
      {second_is("null"), R"(entry 2: "config" must be text)"},
      {second_is(R"("a\u0000b")"), R"(entry 2: "config" must be text)"},
      {second_is('"' + std::string(20'000, 'x') + '"'),
       R"(entry 2: "config" must be text of at most 16384 bytes)"},
      {second_is(deep), R"(entry 2: "config" must be text)"},
      {second_is(R"({"threads": 64})"), R"(entry 2: "config" must be text)"},
      {second_is(R"("a", "config": "b")"), R"(entry 2: "config" is given twice)"},
      {second_is(R"("a", "confg": "b")"), R"(entry 2: unknown key "confg")"},
      {replaced(clean, R"("config":"second",)", ""), R"(entry 2: "config" is missing)"},
      {replaced(clean, "104", R"("104")"), R"(entry 1: "compute_units" must be a whole number)"},
      {replaced(clean, "104", "104.5"), R"(entry 1: "compute_units" must be a whole number)"},
      {replaced(clean, "104", "4294967400"), R"(entry 1: "compute_units" must be a whole number)"},
      {replaced(clean, ":2.5", ":-1"), R"(entry 2: "time_us" must be a number from 0)"},
      {replaced(clean, ":2.5", ":1e999"), "entry 2: not valid JSON"},
      {replaced(clean, "true", "1"), R"(entry 2: "on_look_alike" must be true or false)"},
      {deep, "must be an object"},
      {"7", "must be an object"},
      {"{}", R"("kiln_winners" is missing)"},
      {R"({"kiln_winners": 1})", R"("winners" is missing)"},
      {R"({"kiln_winners": 2, "winners": []})", "newer kiln"},
      {R"({"kiln_winners": )" + deep, R"("kiln_winners" must be 1)"},
      {R"({"name": "a package"})", R"(unknown key "name")"},
      {R"({"kiln_winners": 1, "winners": {}})", "must be an array"},
      {R"({"kiln_winners": 1, "winners": )" + deep, "entry 1: it must be an object"}};
  for (const auto& [text, cause] : cases)
    EXPECT_THAT(error_of([&] { cache::winners_from_json(text); }), HasSubstr(cause)) << text.substr(0, 600);
}

}  // namespace
}  // namespace kiln::test
