#pragma once

#include "runtime/user/value_types.hpp"
#include "tuner/workloads/arrays.hpp"
#include "tuner/workloads/reference.hpp"

namespace kiln::tuner {

/// What a trusted kernel left in an array, for other kernels to match. Where it wrote nothing, they must not.
class RecordedOutput {
 public:
  /// Without a tolerance, one that suits the type.
  RecordedOutput(std::string name, user::ValueType type, std::span<const std::byte> bytes,
                 std::optional<double> tolerance);

  bool is_untouched() const;
  /// Whether all that was written is infinite or NaN.
  bool has_no_number() const { return !has_number_ && !is_untouched(); }
  /// Integers must be equal. Another value may differ by the tolerance, times its own size plus a modest one
  /// for the array, which allows for sums that cancel.
  Verdict judge(const Arrays::Part& part, double slack) const;

 private:
  std::string name_;
  user::ValueType type_;
  std::vector<std::byte> bytes_;
  double tolerance_;
  double modest_size_ = 0;
  bool has_number_ = false;
};

}  // namespace kiln::tuner
