#include "runtime/device/emulator/guarded_memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "runtime/support/error.hpp"
#include "runtime/support/host.hpp"
#include "runtime/support/rounding.hpp"

namespace kiln::emulator {
namespace {

constexpr std::size_t alignment = 16;
constexpr std::size_t margin_before = 64;
/// A multiple of any page size, and wide enough to catch a stride.
constexpr std::size_t guard_bytes = 64 << 10;
constexpr std::byte poison_byte{0xff};

bool is_poison(const std::byte* first, const std::byte* last) {
  return std::all_of(first, last, [](std::byte value) { return value == poison_byte; });
}

}  // namespace

GuardedMemory::GuardedMemory(std::size_t bytes)
    : size_(bytes), mapped_bytes_(round_up(margin_before + bytes, guard_bytes) + 2 * guard_bytes) {
  void* mapping = bytes > host_memory_bytes()
                      ? MAP_FAILED
                      : mmap(nullptr, mapped_bytes_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) fail(kiln_status_memory_error, "cannot allocate {} bytes", bytes);
  mapping_ = static_cast<std::byte*>(mapping);
  if (mprotect(mapping_ + guard_bytes, mapped_bytes_ - 2 * guard_bytes, PROT_READ | PROT_WRITE) != 0) {
    munmap(mapping_, mapped_bytes_);
    fail(kiln_status_memory_error, "cannot allocate {} bytes", bytes);
  }
  data_ = mapping_ + mapped_bytes_ - guard_bytes - round_up(bytes, alignment);
  poison();
}

GuardedMemory::~GuardedMemory() { munmap(mapping_, mapped_bytes_); }

void GuardedMemory::poison() {  // NOLINT(readability-make-member-function-const): it changes the contents.
  std::fill(data_ - margin_before, data_ + round_up(size_, alignment), poison_byte);
}

bool GuardedMemory::margins_intact() const {
  return is_poison(data_ - margin_before, data_) &&
         is_poison(data_ + size_, data_ + round_up(size_, alignment));
}

}  // namespace kiln::emulator
