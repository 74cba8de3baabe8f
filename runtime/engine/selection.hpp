#pragma once

#include "runtime/engine/caches.hpp"

namespace kiln {

/// `given` is a config that the tuner or `kiln run --config` forces.
enum class ConfigSource { tuned, site, nearest, default_rule, given };

const char* name_of(ConfigSource source);

struct Selection {
  Config config;
  ConfigSource source;
};

/// The first legal one of: the problem's winner in the user's cache or the site's, the closest problem's
/// winner on this model or else on its architecture, and the default.
Selection select_config(const Problem& problem, const DeviceInfo& device, const Caches& caches);

}  // namespace kiln
