#pragma once

#include <algorithm>
#include <any>
#include <string>
#include <unordered_map>

#include "runtime/engine/kernel_loader.hpp"
#include "runtime/engine/mailbox.hpp"
#include "runtime/engine/selection.hpp"
#include "runtime/engine/workspace.hpp"

namespace kiln {

/// A config with its kernels loaded, in the order of `Operation::kernels`.
struct Variant {
  Problem problem;
  Selection selection;
  std::vector<Resource> kernels;
};

/// What an operation needs of a handle: the variant for a problem, workspace, and launches on its stream.
class Executor {
 public:
  Executor(Settings settings, std::optional<int> ordinal);

  Device& device() const { return device_; }
  const Settings& settings() const { return settings_; }
  Stream stream() const { return stream_; }
  void set_stream(Stream stream) { stream_ = stream; }

  /// The one first chosen for the problem. Only then is `describe_call` asked for the sizes and statistics,
  /// as "name=value name=value", from which the tuner can make a look-alike.
  template <class Describe>
  const Variant& variant(const Problem& problem, Describe describe_call) {
    if (forced_) return *forced_;
    if (!last_ || last_->problem != problem) {
      last_call_ = nullptr;
      const auto found = variants_.find(problem);
      last_ = found != variants_.end() ? &found->second : &choose(problem, describe_call());
    }
    return *last_;
  }

  /// In the order of `Operation::analysis_kernels`.
  const std::vector<Resource>& analysis_kernels(const Problem& problem);

  void* workspace(std::size_t bytes) { return workspace_.reserve(bytes, stream_); }
  void* marked_workspace(std::size_t bytes) { return workspace_.reserve_marked(bytes, stream_); }
  Mailbox& mailbox() { return mailbox_; }
  void keep_if_captured(std::initializer_list<std::reference_wrapper<const Resource>> memory) {
    workspace_.keep_if_captured(memory, stream_);
  }

  template <class Arguments>
  void launch(const Resource& kernel, const LaunchShape& shape, const Arguments& arguments) {
    device_.launch(kernel, shape, bytes_of(arguments), stream_);
  }

  /// Makes every call use the variant, until null is passed. This is how a trial takes the path of a real
  /// call.
  void force(const Variant* variant) {
    forced_ = variant;
    last_call_ = nullptr;
  }
  /// `scope` is what `kiln compile` would need to be told, to cover the sources.
  std::vector<Resource> load(const std::vector<KernelSource>& sources, const std::string& scope = "");

  const Variant* last_variant() const { return forced_ ? forced_ : last_; }

  /// Keeps what spares a like call its work, until the variant changes. Only the first of a type allocates.
  template <class Call>
  void keep_call(const Call& call) {
    auto kept =
        std::ranges::find_if(kept_calls_, [](std::any& any) { return std::any_cast<Call>(&any) != nullptr; });
    last_call_ = kept != kept_calls_.end() ? &*kept : &kept_calls_.emplace_back(call);
    *std::any_cast<Call>(last_call_) = call;
  }

  /// Null unless the last one kept has this type.
  template <class Call>
  Call* last_call() {
    return std::any_cast<Call>(last_call_);
  }

  int compile_count() const { return loader_.compile_count() + tunings_; }

 private:
  const Variant& choose(const Problem& problem, const std::string& sample);
  Variant load_variant(const Problem& problem, const Selection& selection);

  Settings settings_;
  Device& device_;
  KernelLoader loader_{device_, settings_};
  Stream stream_ = nullptr;
  Workspace workspace_;
  Mailbox mailbox_{device_};
  std::unordered_map<Problem, Variant, ProblemHash> variants_;
  std::unordered_map<Problem, std::vector<Resource>, ProblemHash> analyses_;
  const Variant* last_ = nullptr;
  const Variant* forced_ = nullptr;
  std::vector<std::any> kept_calls_;
  std::any* last_call_ = nullptr;
  int tunings_ = 0;
};

}  // namespace kiln
