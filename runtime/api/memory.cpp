#include <kiln/buffer.hpp>

#include "runtime/api/boundary.hpp"

using namespace kiln;

std::shared_ptr<void> untyped::allocate(const Handle& handle, std::size_t count, std::size_t element_bytes) {
  std::size_t bytes = 0;
  if (__builtin_mul_overflow(count, element_bytes, &bytes))
    fail(kiln_status_memory_error, "cannot allocate {} elements of {} bytes", count, element_bytes);
  return executor_of(handle.get()).device().allocate_owned(bytes);
}

kiln_status kiln_malloc(kiln_handle handle, void** pointer, size_t bytes) {
  return as_status([&] {
    Device& device = executor_of(handle).device();
    void*& result = required(pointer, "pointer");
    result = bytes == 0 ? nullptr : device.allocate(bytes);
  });
}

kiln_status kiln_free(kiln_handle handle, void* pointer) {
  return as_status([&] {
    Device& device = executor_of(handle).device();
    if (pointer) device.release(pointer);
  });
}

kiln_status kiln_memcpy(kiln_handle handle, void* destination, const void* source, size_t bytes) {
  return as_status([&] {
    const Executor& executor = executor_of(handle);
    if (bytes == 0) return;
    require_pointer(destination, "destination");
    require_pointer(source, "source");
    executor.device().copy_and_wait(destination, source, bytes, executor.stream());
  });
}
