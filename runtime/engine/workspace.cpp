#include "runtime/engine/workspace.hpp"

#include <algorithm>

namespace kiln {

void* Workspace::allocate(std::size_t bytes) {
  return owned_.emplace_back(device_.allocate_owned(bytes)).get();
}

void* Workspace::reserve(std::map<Stream, Block>& blocks, std::size_t bytes, Stream stream, auto prepare) {
  Block captured;
  Block& block = device_.is_capturing(stream) ? captured : blocks[stream];
  if (block.bytes < bytes) {
    // Doubling keeps all outgrown blocks together smaller than the last.
    const std::size_t size = std::max(bytes, 2 * block.bytes);
    const Block grown{allocate(size), size};
    prepare(grown);
    block = grown;
  }
  return block.memory;
}

void* Workspace::reserve(std::size_t bytes, Stream stream) {
  return reserve(scratch_, bytes, stream, [](const Block& /*block*/) {});
}

void* Workspace::reserve_marked(std::size_t bytes, Stream stream) {
  return reserve(marked_, bytes, stream,
                 [&](const Block& block) { device_.fill(block.memory, 0xff, block.bytes, stream); });
}

void Workspace::keep_if_captured(const Resource& memory, Stream stream) {
  if (device_.is_capturing(stream)) owned_.push_back(memory);
}

}  // namespace kiln
