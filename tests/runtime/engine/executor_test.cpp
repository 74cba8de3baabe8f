#include <atomic>
#include <set>
#include <thread>

#include "runtime/engine/first_use.hpp"
#include "runtime/engine/operation.hpp"
#include "tests/support/sandbox.hpp"
#include "tests/support/small_sddmm.hpp"
#include "tests/support/unique_kernel.hpp"

namespace kiln::test {
namespace {

TEST(Executor, ThreadsThatStartColdTogetherCompileOnce) {
  const std::vector<KernelSource> source = unique_kernel();
  std::atomic<int> compiles = 0;
  {
    std::vector<std::jthread> threads(8);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        const Handle handle;
        executor(handle).load(source);
        compiles += handle.compile_count();
        const SmallSddmm small(handle);
        small.call();
        EXPECT_EQ(small.result(), SmallSddmm::products());
      });
    }
  }
  EXPECT_EQ(compiles, 1);
}

TEST(Executor, AHandleCanMoveToAnotherThread) {
  const Handle handle;
  const SmallSddmm small(handle);
  std::jthread([&] { small.call(); }).join();
  EXPECT_EQ(small.result(), SmallSddmm::products());
}

TEST(Executor, NotesTheSizesOfEachProblemOnce) {
  const Handle handle;
  SmallSddmm small(handle);
  small.call();
  small.c.matrix.entries = 2;
  small.call();
  EXPECT_THAT(
      open_cache().sightings(),
      ElementsAre(testing::Field(&cache::Sighting::sample, "rows=3 columns=3 entries=3 k=2 batch=1")));
}

TEST(Executor, AWarmCallLeavesTheCacheAlone) {
  const Handle handle;
  const SmallSddmm small(handle);
  small.call();
  finish_background_work();
  ASSERT_TRUE(std::filesystem::remove(cache_file()));
  small.call();
  finish_background_work();
  EXPECT_FALSE(std::filesystem::exists(cache_file()));
}

TEST(Executor, ALockedCacheIsWaitedForOnlyOnce) {
  open_cache();
  SQLite::Database holder(cache_file().string(), SQLite::OPEN_READWRITE);
  holder.exec("BEGIN EXCLUSIVE");
  const Handle handle;
  const SmallSddmm small(handle);
  small.call();
  EXPECT_EQ(small.result(), SmallSddmm::products());

  // A look-up that waited would find the lock released, and succeed.
  const auto reads = [&] {
    bool was_read = false;
    Caches(executor(handle).settings()).search([&](const cache::Store&, Caches::Layer) {
      return was_read = true;
    });
    return was_read;
  };
  std::jthread release([&] {
    std::this_thread::sleep_for(Seconds(1));
    holder.exec("COMMIT");
  });
  EXPECT_FALSE(reads());
  release.join();
  EXPECT_TRUE(reads());
}

class Capture : public testing::Test {
 protected:
  void SetUp() override {
    KILN_SKIP_WITHOUT_CAPTURE();
    handle_.set_stream(stream_.get());
  }
  Resource capture(const std::function<void()>& enqueue) { return device_.capture(stream_.get(), enqueue); }
  void replay(const Resource& graph) { device_.replay(graph, stream_.get()); }

  const Handle handle_;
  Device& device_ = executor(handle_).device();
  const Resource stream_ = device_.create_stream();
};

TEST_F(Capture, AColdCallIsCapturedUntunedAndReplays) {
  const ScopedVariable first_use("KILN_TUNE", "first-use");
  const Handle cold;
  cold.set_stream(stream_.get());
  const SmallSddmm small(cold);
  Buffer<int> answer(cold, std::vector{0});
  const Resource graph = capture([&] {
    small.call(1, 1);
    executor(cold).launch(executor(cold).load(unique_kernel())[0], {}, answer.data());
  });
  EXPECT_THAT(small.result(), ElementsAre(100, 200, 300));
  replay(graph);
  replay(graph);
  EXPECT_THAT(small.result(), ElementsAre(122, 234, 378));
  EXPECT_THAT(answer.download(cold), ElementsAre(42));
  EXPECT_EQ(cold.last_choice().value().config_from, "default");
}

TEST_F(Capture, CallsThatWaitAreRefusedAndTheCaptureGoesOn) {
  SmallSddmm small(handle_);
  replay(capture([&] {
    EXPECT_THAT(error_of([&] { sddmm_preprocess(handle_, small.c); }), HasSubstr("not_capturable"));
    EXPECT_THAT(error_of([&] { small.result(); }), HasSubstr("not_capturable"));
    EXPECT_THAT(error_of([&] { handle_.synchronize(); }), HasSubstr("not_capturable"));
    small.call();
  }));
  EXPECT_EQ(small.result(), SmallSddmm::products());
}

TEST_F(Capture, WorkspaceIsSharedOnlyByCallsThatRunInTurn) {
  Executor& owner = executor(handle_);
  void* first = owner.workspace(100);
  EXPECT_EQ(owner.workspace(64), first);
  void* captured = nullptr;
  const Resource graph = capture([&] { device_.fill(captured = owner.workspace(64), 7, 64, stream_.get()); });
  void* grown = owner.workspace(1 << 20);
  handle_.set_stream(nullptr);
  EXPECT_EQ(std::set({first, captured, grown, owner.workspace(64)}).size(), 4U);

  replay(graph);
  char value = 0;
  device_.copy_and_wait(&value, captured, 1, stream_.get());
  EXPECT_EQ(value, 7);
}

TEST(FirstUse, TunesBeforeTheFirstLaunchAndLeavesTheOperandsAlone) {
  const ScopedVariable first_use("KILN_TUNE", "first-use");
  const Handle handle;
  const ScopedVariable changed_since("KILN_CACHE", "off");
  for (int call = 0; call < 2; ++call) {
    const SmallSddmm small(handle);
    small.call(2, 0.5);
    EXPECT_THAT(small.result(), ElementsAre(72, 134, 228));
  }
  EXPECT_EQ(handle.last_choice().value().config_from, "tuned");
}

TEST(FirstUse, AProblemThatTakesTooLongLeavesNothingBehindAndIsNotWaitedForAgain) {
  const Handle handle;
  SmallSddmm(handle).call();
  const Problem problem = executor(handle).last_variant()->problem;
  const TemporaryFolder scratch;
  const ScopedVariable temporary("TMPDIR", scratch.path().string());
  Settings settings = executor(handle).settings();
  testing::internal::CaptureStderr();
  EXPECT_FALSE(tune_on_first_use(problem, device_info(), settings, Seconds(0.5)));
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("`kiln tune --seen` will do it"));
  EXPECT_TRUE(std::filesystem::is_empty(scratch.path()));

  // Under another name for the file, this process has not tried the problem yet.
  settings.cache = cache_file().parent_path() / "." / cache_file().filename();
  EXPECT_FALSE(tune_on_first_use(problem, device_info(), settings));
  EXPECT_THAT(open_cache().winners(), IsEmpty());
}

TEST(FirstUse, GoesOnWithTheUsualChoiceIfItCannotTune) {
  const ScopedVariable first_use("KILN_TUNE", "first-use");
  write_file(cache_file(), "Not a database, but long enough to be taken for the start of one.");
  testing::internal::CaptureStderr();
  const Handle handle;
  const SmallSddmm small(handle);
  small.call();
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("not tuning sddmm on first use"));
  EXPECT_EQ(small.result(), SmallSddmm::products());
  EXPECT_EQ(handle.last_choice().value().config_from, "default");
}

}  // namespace
}  // namespace kiln::test
