#include "runtime/compiler/library_search.hpp"

#include <dlfcn.h>
#include <link.h>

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

}  // namespace

std::optional<fs::path> find_library(const std::vector<std::string>& names, std::vector<fs::path> preferred) {
  add_loader_folders(preferred);
  std::error_code unreadable;
  for (const fs::path& folder : preferred)
    for (const std::string& name : names)
      if (folder.is_absolute() && fs::is_regular_file(folder / name, unreadable)) return folder / name;
  return std::nullopt;
}

std::optional<fs::path> loaded_library(const std::string& prefix) {
  std::vector<fs::path> loaded;
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t /*size*/, void* files) {
        static_cast<std::vector<fs::path>*>(files)->emplace_back(library->dlpi_name);
        return 0;
      },
      &loaded);
  for (const fs::path& file : loaded)
    if (file.filename().string().starts_with(prefix)) return file;
  return std::nullopt;
}

}  // namespace kiln
