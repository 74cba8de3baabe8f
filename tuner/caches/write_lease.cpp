#include "tuner/caches/write_lease.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <condition_variable>
#include <cstring>

namespace kiln::tuner {
namespace {

struct Sign {
  ino_t inode = 0;
  time_t seconds = 0;
  long nanoseconds = 0;

  bool operator==(const Sign&) const = default;
};

Sign sign_of(const Descriptor& file) {
  struct stat status{};
  if (file) fstat(file.get(), &status);
  return {status.st_ino, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

/// Opening makes a network file system ask its server, where `stat` may answer from memory.
Sign sign_of(const std::filesystem::path& file) {
  return sign_of(Descriptor(open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)));
}

}  // namespace

WriteLease::WriteLease(const std::filesystem::path& cache, Seconds silence)
    : cache_(cache), file_(cache.string() + ".writer") {
  acquire(silence);
  pulse_ = std::jthread([this, pause = silence / 20](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any stopped;
    while (!stopped.wait_for(lock, stop, pause, [&] { return stop.stop_requested(); }))
      futimens(held_.get(), nullptr);
  });
}

void WriteLease::acquire(Seconds silence) {
  const Clock::time_point deadline = after(6 * silence);
  // Hosts' clocks differ, so the holder's times are only compared with each other.
  Sign last;
  Clock::time_point last_change = Clock::now();
  int created = -1;
  while ((created = open(file_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644)) < 0) {
    if (errno != EEXIST)
      throw cache::StoreError(cache_,
                              fmt::format("cannot create {}: {}", file_.string(), std::strerror(errno)));
    if (Clock::now() > deadline)
      throw cache::StoreError(
          cache_, "other commands keep writing it; give each host a cache of its own, and merge them");
    if (const Sign now = sign_of(file_); now != last) {
      last = now;
      last_change = Clock::now();
    } else if (since(last_change) > silence) {
      unlink(file_.c_str());
      continue;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  held_ = Descriptor(created);
}

WriteLease::~WriteLease() {
  pulse_ = {};
  const bool is_mine = is_held();
  // NFS would keep an open file under another name.
  held_ = Descriptor();
  if (is_mine) unlink(file_.c_str());
}

bool WriteLease::is_held() const { return sign_of(file_).inode == sign_of(held_).inode; }

void WriteLease::confirm() const {
  if (!is_held())
    throw cache::StoreError(cache_, "this command paused for so long that another took its turn to write");
}

std::unique_ptr<WriteLease> hold_still(const CacheFile& file) {
  if (!file.is_shared || file.layer != CacheFile::Layer::user ||
      access(file.path.parent_path().c_str(), W_OK) != 0)
    return nullptr;
  auto lease = std::make_unique<WriteLease>(file.path);
  // Opening it with locks rolls back what a killed command left.
  const cache::Store recovered(file.path, cache::Access::read);
  return lease;
}

}  // namespace kiln::tuner
