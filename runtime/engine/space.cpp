#include "runtime/engine/space.hpp"

namespace kiln {

std::vector<Config> Space::configs() const {
  Config config;
  for (const Tunable& tunable : operation().tunables()) config.push_back(tunable.values.front());
  std::vector<Config> legal;
  add_completions(config, 0, legal);
  return legal;
}

void Space::add_completions(Config& config, std::size_t chosen, std::vector<Config>& legal) const {
  if (chosen == config.size()) {
    if (operation().allows(problem_, architecture_, config)) legal.push_back(config);
    return;
  }
  const std::vector<int>& values = operation().tunables()[chosen].values;
  for (const int value : values) {
    config[chosen] = value;
    if (!operation().rules_out(problem_, architecture_, config)) add_completions(config, chosen + 1, legal);
  }
  config[chosen] = values.front();
}

std::optional<Config> Space::admit(std::string_view config_text) const {
  std::optional<Config> config = operation().parse_config(config_text);
  return config && operation().allows(problem_, architecture_, *config) ? config : std::nullopt;
}

}  // namespace kiln
