#include "runtime/engine/workspace.hpp"

#include <algorithm>

namespace kiln {

void* Workspace::allocate(std::size_t bytes) {
  return owned_.emplace_back(device_.allocate_owned(bytes)).get();
}

void* Workspace::reserve(std::size_t bytes, Stream stream) {
  if (device_.is_capturing(stream)) return allocate(bytes);
  Block& block = current_[stream];
  if (block.bytes < bytes) {
    // Doubling keeps all outgrown blocks together smaller than the last.
    const std::size_t grown = std::max(bytes, 2 * block.bytes);
    block = {allocate(grown), grown};
  }
  return block.memory;
}

void Workspace::keep_if_captured(const Resource& memory, Stream stream) {
  if (device_.is_capturing(stream)) owned_.push_back(memory);
}

}  // namespace kiln
