#include "tuner/workloads/workload.hpp"

#include "runtime/api/boundary.hpp"
#include "tuner/usage_error.hpp"
#include "tuner/workloads/user.hpp"

namespace kiln::tuner {

Workload::Workload(const Handle& handle) : arrays_(executor_of(handle.get())) {}

Verdict Workload::verify(const std::function<void()>& compute, Coverage coverage, double slack) {
  arrays_.reset_outputs();
  compute();
  gather_results();
  if (auto failure = arrays_.fetch_outputs(coverage)) return {std::move(failure)};
  Verdict worst;
  for (std::size_t output = 0; output < arrays_.output_count(); ++output) {
    for (const Arrays::Part& part : arrays_.output(output)) {
      Verdict verdict = judge(part, slack);
      if (verdict.failure) return verdict;
      worst.error = std::max(worst.error, verdict.error);
    }
  }
  return worst;
}

const WorkloadFamily& family_named(const Catalog& catalog, const std::string& name) {
  if (names_kernel_file(name)) return user_family(name);
  std::string known;
  for (const WorkloadFamily* family : catalog) {
    if (family->name() == name) return *family;
    known += " " + family->name();
  }
  throw UsageError("unknown operation '{}'; the known ones are:{}, or a kernel's .json file", name, known);
}

}  // namespace kiln::tuner
