#pragma once

#include <cstddef>
#include <initializer_list>
#include <kiln/handle.hpp>
#include <memory>
#include <type_traits>
#include <vector>

namespace kiln {
namespace untyped {

/// The memory may outlive the handle.
std::shared_ptr<void> allocate(const Handle& handle, std::size_t count, std::size_t element_bytes);

}  // namespace untyped

/// An array in device memory. Copies follow the work on the handle's stream, and wait.
template <class T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>, "device memory is copied byte by byte");

 public:
  /// Uninitialized.
  Buffer(const Handle& handle, std::size_t size)
      : memory_(untyped::allocate(handle, size, sizeof(T))), size_(size) {}

  Buffer(const Handle& handle, const std::vector<T>& values) : Buffer(handle, values.size()) {
    upload(handle, values);
  }

  /// Without this, a list of one value would be taken for a size.
  Buffer(const Handle& handle, std::initializer_list<T> values) : Buffer(handle, std::vector<T>(values)) {}

  Buffer(Buffer&&) noexcept = default;
  Buffer& operator=(Buffer&&) noexcept = default;

  T* data() noexcept { return static_cast<T*>(memory_.get()); }
  const T* data() const noexcept { return static_cast<const T*>(memory_.get()); }
  std::size_t size() const noexcept { return memory_ ? size_ : 0; }

  void upload(const Handle& handle, const std::vector<T>& values) {
    if (values.size() != size())
      throw Error(kiln_status_invalid_size, "the buffer holds " + std::to_string(size()) + " elements, but " +
                                                std::to_string(values.size()) + " were given");
    check(kiln_memcpy(handle.get(), memory_.get(), static_cast<const void*>(values.data()),
                      size() * sizeof(T)));
  }

  std::vector<T> download(const Handle& handle) const {
    std::vector<T> values(size());
    check(kiln_memcpy(handle.get(), static_cast<void*>(values.data()), memory_.get(), size() * sizeof(T)));
    return values;
  }

 private:
  std::shared_ptr<void> memory_;
  std::size_t size_;
};

}  // namespace kiln
