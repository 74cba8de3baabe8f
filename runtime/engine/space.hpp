#pragma once

#include "runtime/engine/operation.hpp"

namespace kiln {

/// The configs that are legal for one problem on one architecture.
class Space {
 public:
  Space(const Problem& problem, Architecture architecture)
      : problem_(problem), architecture_(std::move(architecture)) {}

  const Problem& problem() const { return problem_; }
  const Architecture& architecture() const { return architecture_; }
  const Operation& operation() const { return *problem_.operation; }

  Config default_config() const { return operation().default_config(problem_, architecture_); }
  std::vector<KernelSource> kernels(const Config& config) const {
    return operation().kernels(problem_, architecture_, config);
  }
  std::vector<Config> configs() const;
  /// Stored text reaches a compiler only through this.
  std::optional<Config> admit(std::string_view config_text) const;

 private:
  void add_completions(Config& config, std::size_t chosen, std::vector<Config>& legal) const;

  Problem problem_;
  Architecture architecture_;
};

}  // namespace kiln
