#include <gtest/gtest.h>

#include <cmath>
#include <kiln/half.hpp>

namespace kiln::test {
namespace {

TEST(Half, RoundsToTheNearestEven) {
  EXPECT_EQ(Half(1).bits, 0x3c00);
  EXPECT_EQ(Half(1 + 0x1p-11F).bits, 0x3c00);
  EXPECT_EQ(Half(1 + 0x3p-11F).bits, 0x3c02);
  EXPECT_EQ(static_cast<float>(Half(-0x1p-24F)), -0x1p-24F);
  EXPECT_EQ(static_cast<float>(Half(65520)), INFINITY);
  EXPECT_TRUE(std::isnan(static_cast<float>(Half(NAN))));
}

TEST(BFloat16, RoundsToTheNearestEven) {
  EXPECT_EQ(BFloat16(1).bits, 0x3f80);
  EXPECT_EQ(BFloat16(1 + 0x1p-8F).bits, 0x3f80);
  EXPECT_EQ(BFloat16(1 + 0x3p-8F).bits, 0x3f82);
  EXPECT_EQ(static_cast<float>(BFloat16(-0x1p-133F)), -0x1p-133F);
  EXPECT_TRUE(std::isnan(static_cast<float>(BFloat16(std::nanf("0x7fffff")))));
}

}  // namespace
}  // namespace kiln::test
