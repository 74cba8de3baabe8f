#pragma once

#include "runtime/engine/executor.hpp"
#include "runtime/engine/space.hpp"
#include "tuner/usage_error.hpp"

namespace kiln::tuner {

/// The variant that a config's text, or "default", names. Pass it to `Executor::force`.
inline Variant load_given_variant(Executor& executor, const Problem& problem, const std::string& text) {
  const Space space(problem, executor.device().info().architecture);
  const std::optional<Config> config = text == "default" ? space.default_config() : space.admit(text);
  if (!config)
    throw UsageError("'{}' is not a legal config for {}; the default is '{}'", text,
                     space.operation().to_text(problem), space.operation().to_text(space.default_config()));
  return {problem, {*config, ConfigSource::given}, executor.load(space.kernels(*config))};
}

}  // namespace kiln::tuner
