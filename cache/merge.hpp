#pragma once

#include "cache/store.hpp"

namespace kiln::cache {

/// Takes records into a store. Use it within one of that store's transactions.
class Merge {
 public:
  struct Counts {
    int winners_taken = 0;
    /// Of those taken, the ones that took another's place, and the ones that no call can use.
    int winners_replacing = 0;
    int winners_unusable = 0;
    /// Left out, because the winner already held takes precedence.
    int winners_superseded = 0;
    int measurements = 0;
    int sightings = 0;
    int code_objects = 0;
    /// Left out, because they fail their checksum or come from a source that is not trusted.
    int code_refused = 0;
  };

  using IsUsable = std::function<bool(const Winner&)>;

  /// Of two winners a usable one stays, then one from real operands, then the more recent, then the offered.
  Merge(Store& into, IsUsable is_usable) : into_(into), is_usable_(std::move(is_usable)) {}

  void take(const Winner& offered);
  /// But for the paths of users' kernels, which hold on one machine and name source that the tuner would run.
  void take_all(const Store& source, bool trusts_code);

  const Counts& counts() const { return counts_; }

 private:
  Store& into_;
  IsUsable is_usable_;
  Counts counts_;
};

}  // namespace kiln::cache
