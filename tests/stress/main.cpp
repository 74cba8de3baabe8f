// Programs that treat the library and its cache roughly. Each exits with 0 only if every result was right.
#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <latch>
#include <map>
#include <thread>

#include "runtime/engine/caches.hpp"
#include "runtime/support/process.hpp"
#include "tests/support/small_sddmm.hpp"

namespace kiln::test {
namespace {

void require(bool is_right) {
  if (!is_right) std::abort();
}

void multiply(const Handle& handle) {
  const SmallSddmm small(handle);
  small.call();
  require(small.result() == SmallSddmm::products());
}

void sum_ones(const Handle& handle, int length) {
  const Buffer<float> ones(handle, std::vector<float>(static_cast<std::size_t>(length), 1));
  float sum = 0;
  dot(handle, elements(ones.data(), length), elements(ones.data(), length), to_host(&sum));
  require(sum == static_cast<float>(length));
}

/// They share some kernels and not others, and go on while the bookkeeping is written.
void threads() {
  constexpr int count = 16;
  std::latch start(count);
  std::vector<std::jthread> all(count);
  for (int i = 0; i < count; ++i) {
    all.begin()[i] = std::jthread([i, &start] {
      start.arrive_and_wait();
      for (int round = 0; round < 4; ++round) {
        const Handle handle(i % 2);
        multiply(handle);
        sum_ones(handle, 3 << (i + round) % 8);
        std::this_thread::sleep_for(std::chrono::milliseconds(10 * i));
      }
    });
  }
}

/// Prints each winner's problem once it is committed, until it is killed.
void writer() {
  const Settings settings = Settings::from_environment();
  const Caches caches(settings);
  const auto born = Clock::now().time_since_epoch().count();
  for (int i = 0;; ++i) {
    const cache::Subject subject{"gfx90a", 1, "made_up", fmt::format("writer={}_{} n={}", getpid(), born, i)};
    caches.note(cache::Sighting{subject, "sample"});
    cache::Store store(settings.cache, cache::Access::write);
    store.put(cache::Measurement{subject, "input", "config", "build", "ok", "", 1});
    store.transact([&] {
      store.put(cache::Winner{subject, "device", "config", "input", "build", 1, 2});
      store.put(cache::Code{subject.problem, "compiler", "gfx90a", "entry", {}, std::string(10'000, 'c')});
    });
    fmt::print("{}\n", subject.problem);
    std::fflush(stdout);
    caches.find_code(subject.problem, "compiler", [](const cache::Code& /*code*/) { return true; });
  }
}

void in_child(void (*work)()) {
  const pid_t child = fork();
  if (child == 0) {
    work();
    std::exit(0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  require(status == 0);
}

void fork_first() {
  in_child([] { multiply(Handle()); });
  sum_ones(Handle(), 100);
}

/// A GPU's context does not survive this. On the emulator it shows that kiln's own thread and locks do.
void fork_later() {
  multiply(Handle());
  for (int i = 0; i < 30; ++i) {
    sum_ones(Handle(), 100);
    in_child([] { sum_ones(Handle(), 1000); });
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

struct Late {
  Late() = default;
  Late(const Late&) = delete;
  Late& operator=(const Late&) = delete;
  // NOLINTNEXTLINE(bugprone-exception-escape): any other failure should end the program.
  ~Late() {
    if (!handle) return;
    try {
      multiply(Handle());
    } catch (const kiln::Error& error) {
      require(error.status() == kiln_status_no_device);
      fmt::print("{}", error.what());
    }
  }

  void use() { buffer.emplace(handle.emplace(), 100); }

  std::optional<Handle> handle;
  std::optional<Buffer<float>> buffer;
};

/// Made before any static of kiln's or the vendor's, and so destroyed after them.
Late latest;

void static_before_handle() {
  sum_ones(Handle(), 100);
  latest.use();
}

void static_after_handle() {
  const Handle first;
  static Late late;
  sum_ones(Handle(), 100);
  late.use();
}

}  // namespace
}  // namespace kiln::test

// NOLINTNEXTLINE(bugprone-exception-escape): a failure should end the program.
int main(int argc, char** argv) {
  using namespace kiln::test;
  const std::map<std::string, void (*)()> programs{{"one_call", [] { multiply(kiln::Handle()); }},
                                                   {"threads", threads},
                                                   {"writer", writer},
                                                   {"fork_first", fork_first},
                                                   {"fork_later", fork_later},
                                                   {"static_before_handle", static_before_handle},
                                                   {"static_after_handle", static_after_handle}};
  programs.at(argc == 2 ? argv[1] : "")();
}
