#include "runtime/engine/compile_turn.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <thread>

#include "runtime/support/process.hpp"

namespace kiln {
namespace {

constexpr Seconds longest_wait_for_turn{10};

struct flock byte_lock(off_t byte, short type) {
  struct flock lock{};
  lock.l_type = type;
  lock.l_start = byte;
  lock.l_len = 1;
  return lock;
}

bool is_held(const Descriptor& locks, off_t byte) {
  struct flock lock = byte_lock(byte, F_WRLCK);
  return fcntl(locks.get(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

}  // namespace

CompileTurn::CompileTurn(const std::filesystem::path& cache, const std::string& key)
    : locks_(open((cache.string() + ".locks").c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK,
                  S_IRUSR | S_IWUSR)),
      byte_(static_cast<off_t>(std::hash<std::string>()(key) % INT32_MAX)) {
  // The lock is of the open file and not of the process, so that other threads' turns do not end it.
  struct flock lock = byte_lock(byte_, F_WRLCK);
  if (!locks_ || fcntl(locks_.get(), F_OFD_SETLK, &lock) == 0) return;
  for (const Clock::time_point deadline = after(longest_wait_for_turn);
       is_held(locks_, byte_) && Clock::now() < deadline;)
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
}

CompileTurn::~CompileTurn() {
  // Closing would not do, if a fork has copied the descriptor.
  struct flock lock = byte_lock(byte_, F_UNLCK);
  if (locks_) fcntl(locks_.get(), F_OFD_SETLK, &lock);
}

}  // namespace kiln
