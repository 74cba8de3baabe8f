#include "runtime/support/files.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>

#include "runtime/support/error.hpp"
#include "runtime/support/settings.hpp"

namespace kiln {
namespace {

namespace fs = std::filesystem;

const fs::path& library_folder() {
  // Never destroyed, since a static destructor may call kiln.
  static const auto* folder = new fs::path([] {
    Dl_info library{};
    dladdr(reinterpret_cast<const void*>(&library_folder), &library);
    std::error_code unresolved;
    return fs::weakly_canonical(library.dli_fname, unresolved).parent_path();
  }());
  return *folder;
}

// The loader may have found the library by a relative path, which holds only until the program changes
// folder.
[[gnu::constructor]] void resolve_library_folder() { library_folder(); }

}  // namespace

std::string read_file(const fs::path& file) {
  std::ifstream stream(file, std::ios::binary);
  if (!stream) fail(kiln_status_internal_error, "cannot read {}: {}", file.string(), std::strerror(errno));
  std::ostringstream content;
  content << stream.rdbuf();
  return std::move(content).str();
}

void write_file(const fs::path& file, std::string_view content) {
  fs::create_directories(file.parent_path());
  std::ofstream stream(file, std::ios::binary);
  if (!(stream << content << std::flush))
    fail(kiln_status_internal_error, "cannot write {}: {}", file.string(), std::strerror(errno));
}

TemporaryFolder::TemporaryFolder() {
  const fs::path parent = fs::absolute(environment_variable("TMPDIR").value_or("/tmp"));
  std::string name = parent / "kiln-XXXXXX";
  if (!mkdtemp(name.data()))
    fail(kiln_status_compile_error, "compiling needs a temporary folder, and {} is unusable: {}. Set TMPDIR",
         parent.string(), std::strerror(errno));
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path module_folder() { return library_folder() / "kiln"; }
fs::path command_file() { return (library_folder() / KILN_LIB_TO_BIN / "kiln").lexically_normal(); }

}  // namespace kiln
