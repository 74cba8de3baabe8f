#include "tuner/workloads/bsrmm.hpp"
#include "tuner/workloads/bsrsm.hpp"
#include "tuner/workloads/reduce.hpp"
#include "tuner/workloads/sddmm.hpp"

namespace kiln::tuner {

const Catalog& built_in_catalog() {
  static const Catalog catalog = [] {
    Catalog all{&sddmm_family(), &bsrmm_family(), &bsrsm_family()};
    for (const untyped::Reduction reduction : ops::reduce::reductions)
      all.push_back(&reduce_family(reduction));
    return all;
  }();
  return catalog;
}

}  // namespace kiln::tuner
