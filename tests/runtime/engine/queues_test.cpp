// The workspace and the mailbox, on queues that are still working or have failed.
#include <set>

#include "runtime/engine/mailbox.hpp"
#include "runtime/engine/workspace.hpp"
#include "tests/support/mock_device.hpp"
#include "tests/support/sandbox.hpp"

namespace kiln::test {
namespace {

using testing::_;
using testing::Return;

class Queues : public testing::Test {
 protected:
  Queues() {
    ON_CALL(device_, allocate).WillByDefault([this](std::size_t /*bytes*/) {
      return &places_[allocations_++];
    });
    ON_CALL(device_, allocate_mapped).WillByDefault([](std::size_t bytes) {
      return Resource(std::calloc(bytes, 1), std::free);
    });
  }

  testing::NiceMock<MockDevice> device_;
  char places_[8]{};
  int allocations_ = 0;
};

TEST_F(Queues, EachStreamAndEachCaptureHasAMarkedBoardOfItsOwn) {
  Workspace workspace(device_);
  EXPECT_CALL(device_, fill(_, 0xff, 64, _)).Times(4);
  std::set boards{workspace.reserve(64, nullptr), workspace.reserve_marked(64, nullptr),
                  workspace.reserve_marked(8, nullptr), workspace.reserve_marked(64, this)};
  ON_CALL(device_, is_capturing).WillByDefault(Return(true));
  boards.insert({workspace.reserve_marked(64, this), workspace.reserve_marked(64, this)});
  EXPECT_EQ(boards.size(), 5U);
}

TEST_F(Queues, ANewStreamAtAnOldAddressSharesNothingAndLeaksNothing) {
  Workspace workspace(device_);
  void* first = workspace.reserve_marked(64, this);
  ON_CALL(device_, queue_of).WillByDefault(Return(2));
  EXPECT_CALL(device_, release(first));
  EXPECT_NE(workspace.reserve_marked(64, this), first);
  testing::Mock::VerifyAndClearExpectations(&device_);
}

TEST_F(Queues, ALateResultIsCollectedAfterAWaitAndAFailedStreamIsReported) {
  Mailbox mailbox(device_);
  unsigned long long* words = mailbox.emptied();
  std::int64_t result = 77;
  const auto collect = [&] { mailbox.collect(&result, sizeof(result), nullptr); };
  words[0] = 1ULL << 32 | 5;
  EXPECT_CALL(device_, synchronize)
      .WillOnce(testing::Throw(Error(kiln_status_internal_error, "an illegal address")))
      .WillOnce(Return())
      .WillOnce([&](Stream /*stream*/) { words[1] = 1ULL << 32 | 1; });
  EXPECT_THAT(error_of(collect), HasSubstr("an illegal address"));
  EXPECT_THAT(error_of(collect), HasSubstr("without a result"));
  EXPECT_EQ(result, 77);
  collect();
  EXPECT_EQ(result, (std::int64_t{1} << 32) + 5);
}

}  // namespace
}  // namespace kiln::test
