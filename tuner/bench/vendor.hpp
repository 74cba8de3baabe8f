// The vendor's side of the benchmarks: cuda/ where the CUDA toolkit is installed, else
// no_vendor.cpp.
#pragma once

#include "tuner/bench/rig.hpp"

namespace kiln::bench {

struct Peer {
  std::string name;
  /// Has run once before `call` does.
  std::function<void()> analyse;
  /// Writes the workload's own output.
  std::function<void()> call;
  /// Whether kiln's analysis is held against this one, whichever call is the fastest.
  bool sets_analysis_bar = false;
  /// How many times kiln's tolerance its error may be.
  double slack = 1;
};

/// Every vendor routine for the same arithmetic. None if there is no vendor library for the device.
std::vector<Peer> vendor_peers(const Rig& rig);

/// Ways to launch, straight through the driver, the one kernel that the workload's call launches.
std::vector<std::function<void()>> bare_launches(const Rig& rig);

}  // namespace kiln::bench
