#include "runtime/device/architecture.hpp"

#include <gtest/gtest.h>

namespace kiln::test {
namespace {

TEST(Architecture, ThatTheTableLacksKeepsWhatAllOfItsKindHave) {
  const Architecture future = architecture_of_device("sm_130", Vendor::nvidia, 32);
  EXPECT_TRUE(future.has_proven_matrix_tile());
  EXPECT_EQ(future.shared_bytes(), 99 << 10);
  EXPECT_FALSE(architecture_of_device("sm_61", Vendor::nvidia, 32).has_matrix_tile());
  const Architecture radeon = architecture_of_device("gfx1300:xnack-", Vendor::amd, 32);
  EXPECT_EQ(radeon.name, "gfx1300");
  EXPECT_FALSE(radeon.has_matrix_tile());
  EXPECT_EQ(radeon.shared_bytes(), 64 << 10);
}

}  // namespace
}  // namespace kiln::test
