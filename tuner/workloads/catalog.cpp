#include "tuner/workloads/bsrmm.hpp"
#include "tuner/workloads/bsrsm.hpp"
#include "tuner/workloads/sddmm.hpp"

namespace kiln::tuner {

Catalog built_in_catalog() { return {&sddmm_family(), &bsrmm_family(), &bsrsm_family()}; }

}  // namespace kiln::tuner
