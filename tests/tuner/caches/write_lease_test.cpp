#include "tuner/caches/write_lease.hpp"

#include <atomic>
#include <thread>

#include "tests/support/records.hpp"
#include "tuner/caches/writable_cache.hpp"

namespace kiln::test {
namespace {

using tuner::WriteLease;

TEST(WriteLease, IsHeldByOneAtATime) {
  std::atomic<int> holders = 0;
  std::atomic<int> overlaps = 0;
  {
    std::vector<std::jthread> hosts(8);
    for (std::jthread& host : hosts) {
      host = std::jthread([&] {
        const WriteLease lease(cache_file());
        overlaps += holders++;
        std::this_thread::sleep_for(Seconds(0.01));
        --holders;
      });
    }
  }
  EXPECT_EQ(overlaps, 0);
  EXPECT_TRUE(std::filesystem::is_empty(cache_file().parent_path()));
}

TEST(WriteLease, IsTakenFromADeadHolderButNotFromALiveOne) {
  write_file(beside_cache("cache.db.writer"), "");
  const WriteLease live(cache_file(), Seconds(0.1));
  EXPECT_THAT(error_of([] { const WriteLease late(cache_file(), Seconds(0.5)); }),
              HasSubstr("other commands keep writing it"));
  EXPECT_EQ(error_of([&] { live.confirm(); }), "no error");
}

TEST(WriteLease, ACommandThatHasLostItCommitsNothing) {
  const ScopedVariable shared("KILN_CACHE_SHARED", "yes");
  const Settings settings = Settings::from_environment();
  const auto lose_it = [](cache::Store& store) {
    store.put(winner("n=8"));
    write_file(beside_cache("another"), "");
    std::filesystem::rename(beside_cache("another"), beside_cache("cache.db.writer"));
  };
  EXPECT_THAT(error_of([&] { tuner::WritableCache(settings).update(lose_it); }),
              HasSubstr("another took its turn"));
  EXPECT_THAT(open_cache().winners(), IsEmpty());
  EXPECT_TRUE(std::filesystem::exists(beside_cache("cache.db.writer")));
}

}  // namespace
}  // namespace kiln::test
