// A HIP runtime without a GPU. The program defines HIP's functions, so kiln's module binds to these, while
// hipRTC stays the real one. Memory is the host's, and no kernel runs.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tests/runtime/device/hip/code_object.hpp"

namespace kiln::test {

struct StandInModel {
  std::string name;
  std::string target;
  int wave_size;
  int compute_units;
  std::size_t memory_bytes;
};

struct StandIn {
  using Arguments = std::span<const std::byte>;

  int version = 60'342'134;
  std::vector<StandInModel> models{{"AMD Instinct MI210", "gfx90a:sramecc+:xnack-", 64, 104, 64ULL << 30},
                                   {"", "gfx1030", 32, 40, 16ULL << 30},
                                   {"AMD Instinct MI300X", "gfx942:sramecc+:xnack-", 64, 304, 192ULL << 30},
                                   {"Yet to come", "gfx9999", 64, 512, 64ULL << 30}};

  /// So many calls succeed, and then one fails.
  std::optional<int> calls_before_failure;
  /// For each launch that passes the checks, when it would run.
  std::function<void(const CodeObject&, const LaunchShape&, Arguments)> on_launch;

  /// Calls that a real runtime would refuse or get wrong.
  std::vector<std::string> complaints;
  /// What has been made and not yet released, by its handle.
  std::map<const void*, Resource> alive;
};

StandIn& stand_in();

}  // namespace kiln::test
