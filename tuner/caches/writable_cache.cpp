#include "tuner/caches/writable_cache.hpp"

#include "cache/private_files.hpp"
#include "cache/repair.hpp"
#include "runtime/support/blocked_signals.hpp"
#include "runtime/support/error.hpp"
#include "tuner/caches/write_lease.hpp"

namespace kiln::tuner {
namespace {

CacheFile user_file(const Settings& settings) {
  if (settings.cache.empty())
    fail(kiln_status_invalid_value, "there is no cache to store the results in: set KILN_CACHE to a file");
  return cache_files(settings, Hosts::own).front();
}

/// What any write of a command needs around it.
class Writing {
 public:
  explicit Writing(const CacheFile& file) {
    file.check_journals();
    if (!file.is_shared) return;
    cache::create_private_file(file.path);
    lease_.emplace(file.path);
  }

  void confirm() const {
    if (lease_) lease_->confirm();
  }

 private:
  SurvivableFileLimit limit_;
  std::optional<WriteLease> lease_;
};

}  // namespace

WritableCache::WritableCache(const Settings& settings) : settings_(settings), file_(user_file(settings)) {
  use([](cache::Store& store) { store.check_writable(); });
}

void WritableCache::update(const std::function<void(cache::Store&)>& change) const { run(change, true); }
void WritableCache::use(const std::function<void(cache::Store&)>& action) const { run(action, false); }

void WritableCache::run(const std::function<void(cache::Store&)>& action, bool as_transaction) const {
  const Writing writing(file_);
  const auto open_and_act = [&] {
    cache::Store store(file_.path, cache::Access::write);
    if (!as_transaction) {
      action(store);
      return;
    }
    store.transact([&] {
      action(store);
      writing.confirm();
    });
  };
  try {
    open_and_act();
  } catch (const cache::StoreError& error) {
    if (!error.suggests_damage()) throw;
    // Another process may have repaired it, so the second try does not depend on this one's finding damage.
    repair_as_sole_writer();
    open_and_act();
  }
}

void WritableCache::repair() const {
  const Writing writing(file_);
  repair_as_sole_writer();
}

void WritableCache::repair_as_sole_writer() const {
  if (const auto done = cache::repair(file_.path)) settings_.log(LogLevel::warning, *done);
}

}  // namespace kiln::tuner
