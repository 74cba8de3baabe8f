#include "runtime/engine/open_stores.hpp"

#include <sys/stat.h>

#include <map>
#include <mutex>

#include "runtime/support/immortal.hpp"

namespace kiln {
namespace {

using Stamp = std::tuple<dev_t, ino_t, off_t, time_t, long>;

Stamp stamp_of(const std::filesystem::path& file) {
  struct stat status{};
  stat(file.c_str(), &status);
  return {status.st_dev, status.st_ino, status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
}

struct Idle {
  std::mutex mutex;
  std::map<std::filesystem::path, std::pair<Stamp, cache::Store>> stores;
};

Idle& idle() {
  static auto& all = immortal<Idle>();
  return all;
}

std::optional<cache::Store> take_idle(const std::filesystem::path& file, const Stamp& stamp) {
  const std::scoped_lock lock(idle().mutex);
  auto node = idle().stores.extract(file);
  if (!node || node.mapped().first != stamp) return std::nullopt;
  return std::move(node.mapped().second);
}

void keep_idle(const Stamp& stamp, cache::Store store) {
  constexpr std::size_t most_files = 8;
  const std::filesystem::path file = store.file();
  const std::scoped_lock lock(idle().mutex);
  if (idle().stores.size() >= most_files) idle().stores.clear();
  idle().stores.try_emplace(file, stamp, std::move(store));
}

}  // namespace

void read_store(const CacheFile& file, cache::Patience patience,
                const std::function<void(const cache::Store&)>& look) {
  const Stamp stamp = stamp_of(file.path);
  std::optional<cache::Store> store = take_idle(file.path, stamp);
  if (store) {
    store->set_patience(patience);
  } else {
    store.emplace(file.path, file.reading(), patience);
  }
  store->snapshot([&] { look(*store); });
  // Only opening it again shows another host's changes, and a blank file is read through a stand-in.
  if (!file.is_shared && std::get<2>(stamp) > 0) keep_idle(stamp, *std::move(store));
}

void close_idle_stores() {
  const std::scoped_lock lock(idle().mutex);
  idle().stores.clear();
}

}  // namespace kiln
