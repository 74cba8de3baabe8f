#include "cache/private_files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <mutex>
#include <system_error>

namespace kiln::cache {
namespace {

namespace fs = std::filesystem;

void create_private_folders(const fs::path& folder) {
  if (fs::exists(folder)) return;
  create_private_folders(folder.parent_path());
  if (mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST)
    throw std::system_error(errno, std::generic_category(), "cannot create " + folder.string());
}

}  // namespace

void create_private_file(const fs::path& file) {
  // Closing a descriptor drops all of this process's locks on the file, so no thread may open it before then.
  static std::mutex creating;
  const std::scoped_lock lock(creating);
  if (fs::exists(file)) return;
  create_private_folders(fs::absolute(file).parent_path());
  const int descriptor = open(file.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (descriptor < 0) throw std::system_error(errno, std::generic_category(), "cannot create it");
  close(descriptor);
}

}  // namespace kiln::cache
