#pragma once

#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/compiler/source.hpp"
#include "runtime/device/architecture.hpp"
#include "runtime/engine/problem.hpp"

namespace kiln {

struct Trait {
  std::string name;
  /// What it adds to the distance of two problems: for another label, or for each doubling of a size.
  double weight;
  /// The names of the values 0, 1, ... A trait without them is a positive size.
  std::vector<std::string> labels{};
  /// A size is one of these, or else anything up to `exact_to`.
  Buckets buckets{1, std::int64_t{1} << 40, 1};
  std::int64_t exact_to = 0;

  static Trait bucketed(std::string name, double weight, Buckets buckets) {
    return {std::move(name), weight, {}, buckets};
  }
  static Trait exact(std::string name, double weight, std::int64_t largest) {
    return {std::move(name), weight, {}, {1, 1, 1}, largest};
  }

  std::string text_of(std::int64_t value) const;
  double distance(std::int64_t a, std::int64_t b) const;
};

struct Tunable {
  std::string name;
  std::vector<int> values;
  /// False for one that only shapes the launch.
  bool is_compiled_in = true;
};

/// The one declaration that drives calls, tuning, ahead-of-time compilation and tests. Its entry points
/// check their arguments, form a Problem, and launch the kernels of the Variant that the Executor returns.
class Operation {
 public:
  Operation(std::string name, std::vector<Trait> traits, std::vector<Tunable> tunables);
  Operation(const Operation&) = delete;
  Operation& operator=(const Operation&) = delete;
  virtual ~Operation() = default;

  const std::string& name() const { return name_; }
  const std::vector<Trait>& traits() const { return traits_; }
  const std::vector<Tunable>& tunables() const { return tunables_; }

  /// The file that declares it. Empty for one that is built in.
  virtual std::string file() const { return ""; }
  /// What the command takes for it.
  std::string command_word() const { return file().empty() ? name_ : file(); }
  /// The same with one problem, as a shell takes it.
  std::string command_scope(const Problem& problem) const;

  /// Asked only about values that the tunables list.
  virtual bool allows(const Problem& problem, const Architecture& architecture,
                      const Config& config) const = 0;
  /// Lets a large space be listed quickly. The config's later tunables are not chosen yet, and hold their
  /// first values. True promises that no choice of them is allowed.
  virtual bool rules_out(const Problem& /*problem*/, const Architecture& /*architecture*/,
                         const Config& /*config*/) const {
    return false;
  }
  virtual Config default_config(const Problem& problem, const Architecture& architecture) const = 0;
  /// Every kernel that a call may launch under the config.
  virtual std::vector<KernelSource> kernels(const Problem& problem, const Architecture& architecture,
                                            const Config& config) const = 0;
  /// Those of the step that learns traits from the operands, and so comes before there is a config.
  virtual std::vector<KernelSource> analysis_kernels(const Problem& /*problem*/) const { return {}; }
  /// Between them these have all of its analysis kernels. Only the traits that those read need be set.
  virtual std::vector<Problem> analysis_problems() const { return {{this}}; }
  /// Those that `kiln run` and the tuner check a variant against, if the CPU does not.
  virtual std::vector<KernelSource> checking_kernels(const Problem& /*problem*/,
                                                     const Architecture& /*architecture*/) const {
    return {};
  }
  /// The problems worth tuning when nothing is known of the programs, the most useful first.
  virtual std::vector<Problem> standard_grid() const = 0;

  /// Both are stored as "name=value name=value". Text with another name or value, or lacking one, reads as
  /// nothing.
  std::string to_text(const Problem& problem) const;
  std::string to_text(const Config& config) const;
  std::optional<Problem> parse_problem(std::string_view text) const;
  std::optional<Config> parse_config(std::string_view text) const;

  double distance(const Problem& a, const Problem& b) const;
  /// The distance beyond which another problem's winner is a worse guess than the default.
  virtual double reach() const { return std::numeric_limits<double>::infinity(); }

 private:
  std::string name_;
  std::vector<Trait> traits_;
  std::vector<Tunable> tunables_;
};

}  // namespace kiln
