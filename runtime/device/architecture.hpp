#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace kiln {

enum class Vendor { amd, nvidia, emulator };

/// All that spaces, defaults and compilers may know of a GPU, so that they work without one.
struct Architecture {
  std::string name;
  Vendor vendor;
  int wave_size;

  /// The most shared memory that a thread block can have.
  int shared_bytes() const;
  /// Whether common/matrix_tile.hip works here.
  bool has_matrix_tile() const;
  /// Whether that multiplies f64 at least as fast as ordinary instructions do.
  bool has_fast_f64_matrix_tile() const;
};

/// Ignores target features, as in "gfx90a:xnack-".
std::optional<Architecture> find_architecture(std::string_view name);
/// An unknown name is an error that lists the known ones.
Architecture architecture_named(std::string_view name);

/// Code built without features serves a device with any.
std::string_view without_features(std::string_view target);

}  // namespace kiln
