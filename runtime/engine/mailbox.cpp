#include "runtime/engine/mailbox.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "runtime/support/error.hpp"
#include "runtime/support/process.hpp"
#include "runtime/support/rounding.hpp"

namespace kiln {
namespace {

using Word = unsigned long long;

/// Each holds four bytes of the message, beside a mark that it has arrived.
constexpr std::size_t most_words = 4;
/// After this, what polling could save is small beside the wait.
constexpr Seconds longest_poll{60e-6};

}  // namespace

Word* Mailbox::emptied() {
  if (!memory_) memory_ = device_.allocate_mapped(most_words * sizeof(Word));
  auto* words = static_cast<Word*>(memory_.get());
  std::fill_n(words, most_words, 0);
  return words;
}

void Mailbox::collect(void* destination, std::size_t bytes, Stream stream) {
  const std::span words(static_cast<Word*>(memory_.get()), divide_up(bytes, sizeof(std::uint32_t)));
  const auto has_arrived = [&] {
    return std::ranges::all_of(words, [](Word& word) { return std::atomic_ref(word).load() != 0; });
  };
  for (const Clock::time_point deadline = after(longest_poll); !has_arrived();) {
    if (Clock::now() < deadline) continue;
    device_.synchronize(stream);
    if (!has_arrived()) fail(kiln_status_internal_error, "the kernel ended without a result");
  }
  std::uint32_t message[most_words];
  std::ranges::transform(words, message, [](Word word) { return static_cast<std::uint32_t>(word); });
  std::memcpy(destination, message, bytes);
}

}  // namespace kiln
