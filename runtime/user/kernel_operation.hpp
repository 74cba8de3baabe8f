#pragma once

#include "runtime/user/declaration.hpp"
#include "runtime/user/sources.hpp"

namespace kiln::user {

/// A user's kernel, as one more operation. Its name is "user." and the declared one.
class KernelOperation final : public Operation {
 public:
  /// It lives as long as the process, as handles' variants point to it. The same files give the same one.
  static const KernelOperation& load(const std::filesystem::path& json_file);

  KernelOperation(const std::filesystem::path& file, Declaration declaration, Sources sources);

  const Declaration& declaration() const { return declaration_; }

  std::string file() const override { return file_; }
  bool allows(const Problem& problem, const Architecture& architecture, const Config& config) const override;
  /// Each tunable's first value, or else the first legal config after that.
  Config default_config(const Problem& problem, const Architecture& architecture) const override;
  std::vector<KernelSource> kernels(const Problem& problem, const Architecture& architecture,
                                    const Config& config) const override;
  /// The typical sizes, in each choice of types.
  std::vector<Problem> standard_grid() const override;
  /// A variant has been checked in its own bucket only.
  double reach() const override { return 0; }

  /// The reference, or else the default.
  std::vector<KernelSource> checking_kernels(const Problem& problem,
                                             const Architecture& architecture) const override;
  const Entry& checking_entry() const {
    return declaration_.reference ? *declaration_.reference : declaration_.kernel;
  }

  /// With the problem's own sizes, which for a bucketed one is the bucket.
  Values values_of(const Problem& problem) const;
  void set_buckets(Values& values, const Problem& problem) const;
  static void add_config(Values& values, const Architecture& architecture, const Config& config);

 private:
  Values values_of(const Problem& problem, const Architecture& architecture, const Config& config) const;
  [[noreturn]] void fail_as_empty(const Problem& problem, const Architecture& architecture,
                                  const Config& first) const;

  std::string file_;
  Declaration declaration_;
  Sources sources_;
};

}  // namespace kiln::user
