#pragma once

#include <map>

#include "runtime/compiler/compiler.hpp"
#include "runtime/engine/space.hpp"
#include "runtime/support/settings.hpp"
#include "tuner/workloads/workload.hpp"

namespace kiln::tuner {

enum class Standing {
  current,
  /// It is still used, but was timed with other source or another compiler.
  stale,
  /// Its problem or its config is not legal, so calls pass it over.
  unusable,
  /// Its operation or its target is not known here, or has no compiler.
  unknown
};

const char* name_of(Standing standing);

/// Judges stored winners and measurements by today's operations and compilers.
class Assessor {
 public:
  Assessor(Catalog catalog, const Settings& settings) : catalog_(std::move(catalog)), settings_(settings) {}

  /// For a device whose architecture the table of targets may lack.
  void add_target(const Architecture& architecture);

  std::optional<Space> space_of(const cache::Subject& subject);
  /// Null if there is none for the architecture.
  const Compiler* compiler_for(const std::string& architecture);

  /// Needs no compiler, and gives the benefit of the doubt to what is not known here.
  bool is_usable(const cache::Winner& winner);
  Standing standing_of(const cache::Subject& subject, const std::string& config, const std::string& build);
  Standing standing_of(const cache::Winner& winner) {
    return standing_of(winner.subject, winner.config, winner.build);
  }

 private:
  struct Target {
    Architecture architecture;
    std::optional<Compiler> compiler;
  };

  const Target* target_named(const std::string& name);
  const Operation* operation_named(const std::string& name) const;
  bool knows(const cache::Subject& subject);

  Catalog catalog_;
  const Settings& settings_;
  std::map<std::string, std::optional<Target>> targets_;
};

}  // namespace kiln::tuner
