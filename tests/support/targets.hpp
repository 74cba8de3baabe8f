// Tests that compile for a named target, which needs no GPU.
#pragma once

#include <gtest/gtest.h>

#include "runtime/compiler/compiler.hpp"
#include "runtime/engine/space.hpp"

namespace kiln::test {

inline std::string name_of_target(const testing::TestParamInfo<const char*>& target) { return target.param; }

class EachTarget : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    if (!Compiler::find(target_)) GTEST_SKIP() << "no compiler for " << GetParam();
  }

  cache::Code compile(const KernelSource& source) const { return Compiler::require(target_).compile(source); }

  void expect_default_without_scratch(const Problem& problem) const {
    const Space space(problem, target_);
    for (const KernelSource& source : space.kernels(space.default_config()))
      EXPECT_EQ(compile(source).resources.scratch_bytes, 0) << source.entry;
  }

  const Architecture target_ = architecture_named(GetParam());
};

}  // namespace kiln::test
