#include "runtime/engine/space.hpp"

namespace kiln {

std::vector<Config> Space::configs() const {
  const std::vector<Tunable>& tunables = operation().tunables();
  std::size_t combinations = 1;
  for (const Tunable& tunable : tunables) combinations *= tunable.values.size();

  std::vector<Config> legal;
  Config config(tunables.size());
  for (std::size_t combination = 0; combination < combinations; ++combination) {
    std::size_t rest = combination;
    for (std::size_t i = 0; i < tunables.size(); ++i) {
      config[i] = tunables[i].values[rest % tunables[i].values.size()];
      rest /= tunables[i].values.size();
    }
    if (operation().allows(problem_, architecture_, config)) legal.push_back(config);
  }
  return legal;
}

std::optional<Config> Space::admit(std::string_view config_text) const {
  std::optional<Config> config = operation().parse_config(config_text);
  return config && operation().allows(problem_, architecture_, *config) ? config : std::nullopt;
}

}  // namespace kiln
