#include "tuner/workloads/bsrmm.hpp"
#include "tuner/workloads/bsrsm.hpp"
#include "tuner/workloads/reduce.hpp"
#include "tuner/workloads/sddmm.hpp"

namespace kiln::tuner {

Catalog built_in_catalog() {
  Catalog catalog{&sddmm_family(), &bsrmm_family(), &bsrsm_family()};
  for (const untyped::Reduction reduction : ops::reduce::reductions)
    catalog.push_back(&reduce_family(reduction));
  return catalog;
}

}  // namespace kiln::tuner
