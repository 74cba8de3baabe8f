#include "tuner/bench/vendor.hpp"

namespace kiln::bench {

std::vector<Peer> vendor_peers(const Rig& /*rig*/) { return {}; }
std::vector<std::function<void()>> bare_launches(const Rig& /*rig*/) { return {}; }

}  // namespace kiln::bench
