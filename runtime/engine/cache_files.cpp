#include "runtime/engine/cache_files.hpp"

#include <sys/stat.h>
#include <sys/vfs.h>

#include <algorithm>

#include "runtime/support/host.hpp"

namespace kiln {
namespace {

namespace fs = std::filesystem;
using Layer = CacheFile::Layer;

constexpr std::uint32_t network_file_systems[] = {
    0x6969,      // NFS
    0x0bd00bd0,  // Lustre
    0x47504653,  // GPFS
    0x19830326,  // BeeGFS
    0x00c36400,  // CephFS
    0xaad7aaea,  // PanFS
    0x18031977,  // WekaFS
    0x517b,      // SMB
    0xff534d42,  // CIFS
    0xfe534d42,  // SMB2
    0x5346414f,  // OpenAFS
    0x6b414653,  // kAFS
    0x01161970,  // GFS2
    0x7461636f,  // OCFS2
    0x65735546,  // FUSE, which may be anything
};

/// Goes by the file system that holds the file, or would hold it.
bool is_on_network(const fs::path& file) {
  struct statfs system{};
  for (fs::path place = file; statfs(place.c_str(), &system) != 0; place = place.parent_path())
    if (!place.has_relative_path()) return false;
  return std::ranges::contains(network_file_systems, static_cast<std::uint32_t>(system.f_type));
}

bool is_ours(const struct stat& status) { return status.st_uid == geteuid() || status.st_uid == 0; }

fs::path host_folder(const CacheFile& user) { return user.path.string() + ".hosts"; }

CacheFile own_host_file(const CacheFile& user) {
  std::string name = host_name();
  std::ranges::replace(name, '/', '_');
  return CacheFile::at(host_folder(user) / (name + ".db"), Layer::host);
}

void add_other_hosts(std::vector<CacheFile>& files) {
  std::error_code missing;
  std::vector<fs::path> found(fs::directory_iterator(host_folder(files.front()), missing),
                              fs::directory_iterator());
  std::ranges::sort(found);
  for (const fs::path& path : found) {
    CacheFile file = CacheFile::at(path, Layer::host);
    file.is_shared = true;
    if (path.extension() == ".db" && !std::ranges::contains(files, file.path, &CacheFile::path))
      files.push_back(file);
  }
}

}  // namespace

CacheFile CacheFile::at(const fs::path& path, Layer layer) {
  std::error_code unreadable;
  const fs::path resolved = fs::weakly_canonical(path, unreadable);
  return {unreadable ? path : resolved, layer};
}

std::optional<std::string> CacheFile::distrust() const {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  if ((status.st_mode & S_IWOTH) != 0) return "everyone can write it";
  if (layer == Layer::site) return std::nullopt;
  if ((status.st_mode & S_IWGRP) != 0) return "its group can write it";
  if (!is_ours(status)) return "it belongs to another user";
  if (stat(path.parent_path().c_str(), &status) == 0 && (status.st_mode & (S_IWOTH | S_ISVTX)) == S_IWOTH)
    return "everyone can replace it in its folder";
  return std::nullopt;
}

void CacheFile::check_journals() const {
  for (const char* suffix : {"-journal", "-wal"}) {
    const std::string name = path.string() + suffix;
    struct stat journal{};
    struct stat file{};
    if (lstat(name.c_str(), &journal) != 0 || is_ours(journal) || stat(path.c_str(), &file) != 0) continue;
    const bool could_write_it = journal.st_uid == file.st_uid || (file.st_mode & S_IWOTH) != 0 ||
                                (journal.st_gid == file.st_gid && (file.st_mode & S_IWGRP) != 0);
    if (!could_write_it) throw cache::StoreError(path, name + " belongs to another user");
  }
}

cache::Store CacheFile::open() const {
  check_journals();
  return {path, reading()};
}

std::vector<CacheFile> cache_files(const Settings& settings, Hosts hosts) {
  std::vector<CacheFile> files;
  const auto add = [&](const fs::path& path, Layer layer) {
    files.push_back(CacheFile::at(path, layer));
    files.back().is_shared = settings.caches_are_shared ? *settings.caches_are_shared : is_on_network(path);
  };
  if (!settings.cache.empty()) {
    add(settings.cache, Layer::user);
    if (files.front().is_shared) files.push_back(own_host_file(files.front()));
    // The file server itself sees a local disk, and its clients' files all the same.
    if (hosts == Hosts::all) add_other_hosts(files);
  }
  for (const fs::path& path : settings.site_caches) add(path, Layer::site);
  return files;
}

}  // namespace kiln
