#include "runtime/device/emulator/scheduler.hpp"

#include <algorithm>
#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <deque>
#include <mutex>
#include <numeric>
#include <random>
#include <vector>

#include "runtime/device/emulator/guarded_memory.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/immortal.hpp"
#include "runtime/support/rounding.hpp"

namespace kiln::emulator {
namespace {

namespace context = boost::context;

constexpr std::size_t stack_bytes = 128 << 10;
/// Pollers take turns, so after this many polls a thread nothing is going to change.
constexpr std::size_t fruitless_polls_per_thread = 1000;

/// Lends a fiber the stack of its thread number. Mapping one for each would cost more than the kernel.
class KeptStack {
 public:
  explicit KeptStack(std::size_t thread) : thread_(thread) {}

  context::stack_context allocate() const {
    static auto& stacks = immortal<std::vector<context::stack_context>>();
    while (stacks.size() <= thread_)
      stacks.push_back(context::protected_fixedsize_stack(stack_bytes).allocate());
    return stacks[thread_];
  }
  static void deallocate(context::stack_context& /*stack*/) {}

 private:
  std::size_t thread_;
};

std::size_t volume(Extent extent) { return std::size_t{extent.x} * extent.y * extent.z; }

Coordinates coordinates_of(std::size_t index, Extent extent) {
  return {static_cast<unsigned>(index % extent.x), static_cast<unsigned>(index / extent.x % extent.y),
          static_cast<unsigned>(index / extent.x / extent.y)};
}

class Scheduler {
 public:
  Scheduler(const Entry& entry, const LaunchShape& shape, const void* arguments,
            const EmulatorSettings& settings)
      : entry_(entry),
        shape_(shape),
        arguments_(arguments),
        wave_size_(static_cast<std::size_t>(settings.wave_size)),
        random_(settings.seed),
        shared_(shape.shared_bytes),
        threads_(volume(shape.threads)),
        waves_(divide_up(threads_.size(), wave_size_)) {
    for (std::size_t i = 0; i < threads_.size(); ++i) threads_[i].index = coordinates_of(i, shape.threads);
    host_ = {.thread_index = {},
             .block_index = {},
             .block_size = {shape.threads.x, shape.threads.y, shape.threads.z},
             .grid_size = {shape.blocks.x, shape.blocks.y, shape.blocks.z},
             .dynamic_shared = shared_.data(),
             .sync_block = [] { active->sync_block(); },
             .sync_wave = [] { active->sync_wave(); },
             .shuffle_xor = [](unsigned long long bits, int mask) { return active->shuffle_xor(bits, mask); },
             .ballot = [](bool condition) { return active->ballot(condition); },
             .poll = [] { active->poll(); },
             .publish = [] { active->fruitless_polls_ = 0; },
             .leave = [] { active->leave(); }};
  }

  void run() {
    active = this;
    *entry_.host = &host_;
    for (const std::size_t block : shuffled_numbers(volume(shape_.blocks))) run_block(block);
  }

 private:
  struct Thread {
    Coordinates index{};
    context::fiber fiber;
    /// Shuffles alternate between two slots, so that one barrier keeps each apart from the next.
    unsigned long long slots[2]{};
    unsigned shuffles = 0;
  };

  struct Wave {
    std::vector<std::size_t> lanes;
    std::size_t waiting = 0;
    unsigned long long votes_so_far = 0;
    unsigned long long votes = 0;
  };

  std::vector<std::size_t> shuffled_numbers(std::size_t count) {
    std::vector<std::size_t> numbers(count);
    std::ranges::iota(numbers, 0);
    std::ranges::shuffle(numbers, random_);
    return numbers;
  }

  /// The last released runs first, so that a wave gets as far ahead of the others as the kernel lets it.
  /// Picking threads evenly would keep them nearly in step, and hide a missing barrier.
  void release(Wave& wave) {
    wave.waiting = 0;
    std::ranges::shuffle(wave.lanes, random_);
    runnable_.append_range(wave.lanes);
  }

  void release_block() {
    at_block_barrier_ = 0;
    for (const std::size_t wave : shuffled_numbers(waves_.size())) release(waves_[wave]);
  }

  void run_block(std::size_t block) {
    host_.block_index = coordinates_of(block, shape_.blocks);
    shared_.poison();
    present_ = threads_.size();
    for (Wave& wave : waves_) wave.lanes.clear();
    for (std::size_t i = 0; i < threads_.size(); ++i) start_thread(i);
    release_block();
    std::size_t unfinished = threads_.size();
    while (!runnable_.empty() && fruitless_polls_ < fruitless_polls_per_thread * threads_.size()) {
      current_ = runnable_.back();
      runnable_.pop_back();
      Thread& thread = threads_[current_];
      host_.thread_index = thread.index;
      thread.fiber = std::move(thread.fiber).resume();
      if (!thread.fiber) {
        --unfinished;
        fruitless_polls_ = 0;
      }
    }
    if (unfinished > 0) report_deadlock(block, unfinished);
    if (!shared_.margins_intact())
      fail(kiln_status_internal_error, "block {} wrote outside its dynamic shared memory", block);
  }

  void start_thread(std::size_t thread) {
    threads_[thread].shuffles = 0;
    waves_[thread / wave_size_].lanes.push_back(thread);
    threads_[thread].fiber = {std::allocator_arg, KeptStack(thread), [this](context::fiber&& scheduler) {
                                scheduler_ = std::move(scheduler);
                                entry_.run(arguments_);
                                return std::move(scheduler_);
                              }};
  }

  [[noreturn]] void report_deadlock(std::size_t block, std::size_t unfinished) const {
    const std::size_t polling = runnable_.size();
    fail(kiln_status_internal_error,
         "deadlock in block {}: {} threads wait at a barrier, {} for their wave and {} for a flag; {} have "
         "returned",
         block, at_block_barrier_, unfinished - at_block_barrier_ - polling, polling,
         threads_.size() - unfinished);
  }

  void suspend() {
    context::fiber resumer = std::move(scheduler_).resume();
    scheduler_ = std::move(resumer);
  }

  void sync_block() {
    if (++at_block_barrier_ == present_) release_block();
    suspend();
  }

  void sync_wave() {
    Wave& wave = waves_[current_ / wave_size_];
    if (++wave.waiting == wave.lanes.size()) release(wave);
    suspend();
  }

  unsigned long long shuffle_xor(unsigned long long bits, int mask) {
    const std::size_t self = current_;
    const unsigned slot = threads_[self].shuffles++ % 2;
    threads_[self].slots[slot] = bits;
    sync_wave();
    const std::size_t partner = self ^ static_cast<std::size_t>(mask);
    const bool in_wave = partner / wave_size_ == self / wave_size_ && partner < threads_.size();
    return in_wave ? threads_[partner].slots[slot] : bits;
  }

  unsigned long long ballot(bool condition) {
    Wave& wave = waves_[current_ / wave_size_];
    // The first to arrive starts a new count. The last one's total stands until all have arrived again.
    wave.votes_so_far =
        (wave.waiting > 0 ? wave.votes_so_far : 0) | (condition ? 1ULL << current_ % wave_size_ : 0);
    if (wave.waiting + 1 == wave.lanes.size()) wave.votes = wave.votes_so_far;
    sync_wave();
    return wave.votes;
  }

  void leave() {
    Wave& wave = waves_[current_ / wave_size_];
    std::erase(wave.lanes, current_);
    if (wave.waiting > 0 && wave.waiting == wave.lanes.size()) {
      wave.votes = wave.votes_so_far;
      release(wave);
    }
    --present_;
    if (present_ > 0 && at_block_barrier_ == present_) release_block();
  }

  void poll() {
    ++fruitless_polls_;
    runnable_.push_front(current_);
    suspend();
  }

  static inline Scheduler* active = nullptr;

  const Entry& entry_;
  LaunchShape shape_;
  const void* arguments_;
  std::size_t wave_size_;
  std::mt19937_64 random_;
  GuardedMemory shared_;
  Host host_{};
  context::fiber scheduler_;
  std::vector<Thread> threads_;
  std::vector<Wave> waves_;
  std::deque<std::size_t> runnable_;
  std::size_t present_ = 0;
  std::size_t at_block_barrier_ = 0;
  std::size_t current_ = 0;
  std::size_t fruitless_polls_ = 0;
};

}  // namespace

void run_grid(const Entry& entry, const LaunchShape& shape, const void* arguments,
              const EmulatorSettings& settings) {
  static std::mutex one_grid;
  const std::scoped_lock lock(one_grid);
  Scheduler(entry, shape, arguments, settings).run();
}

}  // namespace kiln::emulator
