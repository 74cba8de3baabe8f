#include "runtime/engine/space.hpp"

namespace kiln {

std::vector<Config> Space::configs() const {
  const std::vector<Tunable>& tunables = operation().tunables();
  std::vector<Config> legal;
  std::vector<std::size_t> digits(tunables.size());
  Config config;
  for (const Tunable& tunable : tunables) config.push_back(tunable.values.front());
  const auto advance = [&] {
    for (std::size_t i = 0; i < tunables.size(); ++i) {
      if (++digits[i] == tunables[i].values.size()) digits[i] = 0;
      config[i] = tunables[i].values[digits[i]];
      if (digits[i] != 0) return true;
    }
    return false;
  };
  do {
    if (operation().allows(problem_, architecture_, config)) legal.push_back(config);
  } while (advance());
  return legal;
}

std::optional<Config> Space::admit(std::string_view config_text) const {
  std::optional<Config> config = operation().parse_config(config_text);
  return config && operation().allows(problem_, architecture_, *config) ? config : std::nullopt;
}

}  // namespace kiln
