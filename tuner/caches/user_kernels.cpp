#include "tuner/caches/user_kernels.hpp"

#include <algorithm>

#include "runtime/engine/cache_files.hpp"
#include "runtime/support/error.hpp"
#include "tuner/workloads/user.hpp"

namespace kiln::tuner {
namespace {

std::vector<cache::KernelFile> kernel_files_in(const CacheFile& file) {
  if (file.layer == CacheFile::Layer::site || file.distrust()) return {};
  try {
    return file.open().kernel_files();
  } catch (const cache::StoreError&) {
    // The command itself will say what is wrong, or repair it.
    return {};
  }
}

}  // namespace

std::vector<std::string> add_known_kernels(Catalog& catalog, const Settings& settings) {
  std::vector<std::string> left_out;
  for (const CacheFile& file : cache_files(settings, Hosts::all)) {
    for (const auto& [operation, path] : kernel_files_in(file)) {
      if (std::ranges::contains(catalog, operation, &WorkloadFamily::name)) continue;
      try {
        if (const WorkloadFamily* family = &user_family(path); family->name() == operation)
          catalog.push_back(family);
      } catch (const Error& error) {
        left_out.push_back(fmt::format("leaving out {}: {}", operation, error.what()));
      }
    }
  }
  return left_out;
}

}  // namespace kiln::tuner
