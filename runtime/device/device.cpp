#include "runtime/device/device.hpp"

#include "runtime/support/error.hpp"

namespace kiln {

Resource Device::allocate_owned(std::size_t bytes) {
  if (bytes == 0) return nullptr;
  return {
      allocate(bytes), [this](void* memory) {
        try {
          release(memory);
        } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a dead context has taken its memory along.
        }
      }};
}

void Device::copy_and_wait(void* destination, const void* source, std::size_t bytes, Stream stream) {
  refuse_capture(stream, "a copy");
  if (bytes > 0) copy(destination, source, bytes, stream);
  synchronize(stream);
}

void Device::refuse_capture(Stream stream, const char* action) {
  if (is_capturing(stream))
    fail(kiln_status_not_capturable, "{} waits for the stream, so it cannot be captured in a graph", action);
}

}  // namespace kiln
