#include "tuner/workloads/workload.hpp"

#include "runtime/api/boundary.hpp"
#include "tuner/usage_error.hpp"

namespace kiln::tuner {

Workload::Workload(const Handle& handle) : arrays_(executor_of(handle.get())) {}

Verdict Workload::verify(const std::function<void()>& compute) {
  arrays_.reset_outputs();
  compute();
  if (auto failure = arrays_.fetch_outputs()) return {std::move(failure)};
  return reference_.judge(arrays_.output(0));
}

const WorkloadFamily& family_named(const Catalog& catalog, const std::string& name) {
  std::string known;
  for (const WorkloadFamily* family : catalog) {
    if (family->name() == name) return *family;
    known += " " + family->name();
  }
  throw UsageError("unknown operation '{}'; the known ones are:{}", name, known);
}

}  // namespace kiln::tuner
