#pragma once

#include <set>

#include "cache/merge.hpp"
#include "runtime/engine/cache_files.hpp"
#include "tuner/cli/commands.hpp"
#include "tuner/cli/winners.hpp"

namespace kiln::cli {

/// The caches as the `cache` commands read them: through the command line's filters, and failing aloud.
class Inspection {
 public:
  explicit Inspection(const Options& options);

  const Settings& settings() const { return settings_; }
  tuner::Assessor& assessor() { return assessor_; }
  /// The user's, each host's and the site's, as far as they exist.
  const std::vector<CacheFile>& files() const { return files_; }
  bool lacks_site_cache() const { return lacks_site_cache_; }
  cache::Merge merge_into(cache::Store& store) {
    return {store, [this](const cache::Winner& winner) { return assessor_.is_usable(winner); }};
  }

  bool has_filter() const;
  /// A seen problem has no device name.
  bool wants(const cache::Subject& subject, const std::string& device_name = "") const;
  /// Sorted by subject.
  std::vector<cache::Winner> wanted_winners(const cache::Store& store) const;
  std::vector<ShownWinner> assessed_winners(const cache::Store& store);

  /// The trials that a winner came out of, one for each config: the timed ones, fastest first, then failures.
  std::vector<cache::Measurement> trials_of(const ShownWinner& winner, const cache::Store& store);

 private:
  const Options& options_;
  Settings settings_ = Settings::from_environment();
  tuner::Assessor assessor_;
  std::vector<CacheFile> files_;
  bool lacks_site_cache_ = false;
  std::optional<std::set<std::string>> problems_;
};

/// Such as "Site cache: /opt/site.db".
std::string title_of(const CacheFile& file);

}  // namespace kiln::cli
