#include "tuner/measure/cold_timer.hpp"

#include <future>

#include "tests/support/sandbox.hpp"
#include "tuner/measure/gpu_turns.hpp"

namespace kiln::test {
namespace {

TEST(ColdTimer, TheFlushExceedsACacheThatTheDeviceDoesNotReport) {
  // An MI300X reports 4 MB of L2, behind which lie 256 MB.
  DeviceInfo device;
  device.architecture = architecture_named("gfx942");
  device.memory_bytes = std::size_t{192} << 30;
  device.cache_bytes = 4 << 20;
  EXPECT_GE(tuner::flush_bytes(device), 4U * (256 << 20));
  device.cache_bytes = 512 << 20;
  EXPECT_GE(tuner::flush_bytes(device), 4 * device.cache_bytes);
  device.memory_bytes = std::size_t{1} << 30;
  EXPECT_LT(tuner::flush_bytes(device), device.memory_bytes / 2);
}

TEST(ColdTimer, EnqueuesTheWorkOnceAndReadsItsEvents) {
  const Handle handle;
  tuner::ColdTimer timer(executor(handle));
  Buffer<char> memory(handle, 1 << 20);
  int calls = 0;
  EXPECT_GT(timer.time([&] {
    executor(handle).device().fill(memory.data(), static_cast<unsigned char>(++calls), memory.size(),
                                   nullptr);
  }),
            0);
  EXPECT_EQ(memory.download(handle).back(), 1);
}

TEST(ColdTimer, ReadsToTheEndOfTheFlushBeforeTheWork) {
  if (on_emulator()) GTEST_SKIP() << "the emulator has no cache to flush";
  const Handle handle;
  Device& device = executor(handle).device();
  tuner::ColdTimer timer(executor(handle));
  // The read leaves any bit that it meets in the first word.
  device.fill(static_cast<char*>(timer.memory()) + timer.memory_bytes() - sizeof(int), 7, 1, nullptr);
  Buffer<int> first_word(handle, 1);
  timer.time([&] { device.copy(first_word.data(), timer.memory(), sizeof(int), nullptr); });
  EXPECT_THAT(first_word.download(handle), ElementsAre(7));
}

TEST(GpuTurns, ASecondTunerWaitsForTheFirst) {
  tuner::GpuTurns first(cache_file().parent_path(), Seconds(60));
  tuner::GpuTurns second(cache_file().parent_path(), Seconds(60));
  first.lock();
  const std::future<void> turn = std::async(std::launch::async, [&] { second.lock(); });
  EXPECT_EQ(turn.wait_for(Seconds(0.05)), std::future_status::timeout);
  first.unlock();
  EXPECT_EQ(turn.wait_for(Seconds(30)), std::future_status::ready);
}

TEST(GpuTurns, AStoppedHolderIsNotWaitedForForeverAndTurnsGoOnAfterIt) {
  tuner::GpuTurns stopped(cache_file().parent_path(), Seconds(60));
  tuner::GpuTurns waiter(cache_file().parent_path(), Seconds(0.01));
  stopped.lock();
  const std::future<void> turn = std::async(std::launch::async, [&] { waiter.lock(); });
  EXPECT_EQ(turn.wait_for(Seconds(30)), std::future_status::ready);
  stopped.unlock();
  waiter.lock();
  const std::future<void> next = std::async(std::launch::async, [&] { stopped.lock(); });
  EXPECT_EQ(next.wait_for(Seconds(0.05)), std::future_status::timeout);
  waiter.unlock();
}

}  // namespace
}  // namespace kiln::test
