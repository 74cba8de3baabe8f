#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace kiln {

enum class Vendor { amd, nvidia, emulator };

/// What common/matrix_tile.hip can do. With `fast_f64` it is no slower at f64 than ordinary instructions.
enum class MatrixTile { none, slow_f64, fast_f64 };

/// Of an architecture's largest model.
struct Hardware {
  /// As the runtime counts them. On RDNA one is a workgroup processor, which has two.
  int compute_units;
  /// The last level, which HIP does not report.
  int cache_mebibytes;
  /// Of 32 bits each, for all threads of a compute unit.
  int registers;
  /// The most that a thread block can have.
  int shared_kibibytes;
  MatrixTile matrix_tile;
};

/// All that spaces, defaults and compilers may know of a GPU, so that they work without one.
struct Architecture {
  std::string name;
  Vendor vendor;
  int wave_size;
  Hardware hardware;

  int shared_bytes() const { return hardware.shared_kibibytes << 10; }
  std::int64_t cache_bytes() const { return std::int64_t{hardware.cache_mebibytes} << 20; }
  /// Fewer threads than this power of two leave the GPU partly idle.
  std::int64_t busy_threads() const {
    return std::int64_t{1024} * std::bit_floor(static_cast<unsigned>(hardware.compute_units));
  }
  /// What the register file leaves for each thread of so large a thread block.
  int registers_among(int threads) const { return hardware.registers / threads; }

  bool has_matrix_tile() const { return hardware.matrix_tile != MatrixTile::none; }
  bool has_fast_f64_matrix_tile() const { return hardware.matrix_tile == MatrixTile::fast_f64; }
  /// Whether a default may use it. AMD's has not run on a GPU, so there it has to pass the tuner's check.
  bool has_proven_matrix_tile() const { return has_matrix_tile() && vendor != Vendor::amd; }
  bool has_prefetch() const { return vendor != Vendor::amd; }
};

/// Ignores target features, as in "gfx90a:xnack-".
std::optional<Architecture> find_architecture(std::string_view name);
/// An unknown name is an error that lists the known ones.
Architecture architecture_named(std::string_view name);
/// A GPU that the table lacks gets what all of its kind can do.
Architecture architecture_of_device(std::string_view name, Vendor vendor, int wave_size);

/// Code built without features serves a device with any.
std::string_view without_features(std::string_view target);

}  // namespace kiln
