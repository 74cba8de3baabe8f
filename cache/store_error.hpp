#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>

namespace kiln::cache {

/// Names the file and the cause.
class StoreError : public std::runtime_error {
 public:
  StoreError(const std::filesystem::path& file, const std::string& cause, bool suggests_damage = false)
      : std::runtime_error("cannot use the cache " + file.string() + ": " + cause),
        suggests_damage_(suggests_damage) {}

  /// The content is to blame, rather than a lock, the disk or a permission.
  bool suggests_damage() const { return suggests_damage_; }

 private:
  bool suggests_damage_;
};

}  // namespace kiln::cache
