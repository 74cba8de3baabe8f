#include "runtime/support/library_search.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>

namespace kiln {
namespace {

namespace fs = std::filesystem;

void add_loader_folders(std::vector<fs::path>& folders) {
  void* program = dlopen(nullptr, RTLD_LAZY);
  Dl_serinfo size{};
  dlinfo(program, RTLD_DI_SERINFOSIZE, &size);
  std::vector<Dl_serinfo> storage(size.dls_size / sizeof(Dl_serinfo) + 1, size);
  dlinfo(program, RTLD_DI_SERINFO, storage.data());
  const Dl_serpath* paths = storage.front().dls_serpath;
  for (unsigned i = 0; i < size.dls_cnt; ++i) folders.emplace_back(paths[i].dls_name);
  dlclose(program);
}

bool is_named(const fs::path& file, const std::string& prefix) {
  return file.filename().string().starts_with(prefix);
}

std::ptrdiff_t count_libraries() noexcept {
  std::ptrdiff_t count = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* /*library*/, std::size_t /*size*/, void* counted) {
        ++*static_cast<std::ptrdiff_t*>(counted);
        return 0;
      },
      &count);
  return count;
}

/// The loader lists later ones after these.
const std::ptrdiff_t libraries_at_start = count_libraries();

}  // namespace

std::optional<fs::path> find_library(const std::vector<std::string>& names, std::vector<fs::path> preferred) {
  add_loader_folders(preferred);
  std::error_code unreadable;
  for (const fs::path& folder : preferred)
    for (const std::string& name : names)
      if (folder.is_absolute() && fs::is_regular_file(folder / name, unreadable)) return folder / name;
  return std::nullopt;
}

std::vector<fs::path> loaded_libraries(const std::string& prefix) {
  std::vector<fs::path> loaded;
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t /*size*/, void* files) {
        static_cast<std::vector<fs::path>*>(files)->emplace_back(library->dlpi_name);
        return 0;
      },
      &loaded);
  std::erase_if(loaded, [&](const fs::path& file) { return !is_named(file, prefix); });
  return loaded;
}

bool was_loaded_with_kiln(const std::string& prefix) {
  const std::vector<fs::path> loaded = loaded_libraries("");
  const auto first =
      std::ranges::find_if(loaded, [&](const fs::path& file) { return is_named(file, prefix); });
  return first != loaded.end() && first - loaded.begin() < libraries_at_start;
}

OpenLibrary open_if_loaded(const fs::path& library) {
  return {dlopen(library.c_str(), RTLD_LAZY | RTLD_NOLOAD), dlclose};
}

bool is_loaded_as(const fs::path& library, const std::string& name) {
  const OpenLibrary by_name = open_if_loaded(name);
  return by_name != nullptr && by_name == open_if_loaded(library);
}

}  // namespace kiln
