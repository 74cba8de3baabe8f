#include "cache/merge.hpp"

#include "cache/connection.hpp"

namespace kiln::cache {

void Merge::take(const Winner& offered) {
  if (std::optional<Winner> held = into_.winner(offered.subject)) {
    // A JSON export lacks the request, and is the same winner all the same.
    if (offered.request.empty()) held->request.clear();
    if (*held == offered) return;
    const auto precedence = [this](const Winner& winner) {
      return std::tuple(is_usable_(winner), !winner.on_look_alike, winner.tuned_at);
    };
    if (precedence(*held) > precedence(offered)) {
      ++counts_.winners_superseded;
      return;
    }
    ++counts_.winners_replacing;
  }
  into_.put(offered);
  ++counts_.winners_taken;
  if (!is_usable_(offered)) ++counts_.winners_unusable;
}

void Merge::take_all(const Store& source, bool trusts_code) {
  const auto put_counting = [this](int& count) {
    return [this, &count](const auto& record) {
      into_.put(record);
      ++count;
    };
  };
  Connection& from = source.connection();
  source.snapshot([&] {
    from.for_each<Winner>("SELECT * FROM winners", [this](const Winner& winner) { take(winner); });
    from.for_each<Measurement>("SELECT * FROM measurements", put_counting(counts_.measurements));
    from.for_each<Sighting>("SELECT * FROM seen ORDER BY rowid", put_counting(counts_.sightings));
    from.for_each<CodeUse>("SELECT * FROM code_use", [this](const CodeUse& use) { into_.put(use); });
    from.for_each<CheckedCode>("SELECT * FROM code", [&](const CheckedCode& checked) {
      if (checked.is_intact && trusts_code) {
        put_counting(counts_.code_objects)(checked.code);
      } else {
        ++counts_.code_refused;
      }
    });
  });
}

}  // namespace kiln::cache
