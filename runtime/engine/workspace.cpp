#include "runtime/engine/workspace.hpp"

#include <algorithm>

namespace kiln {

void* Workspace::reserve(std::map<Stream, Block>& blocks, std::size_t bytes, Stream stream, auto prepare) {
  const auto make = [&](std::size_t size, std::uint64_t queue) {
    Block block{device_.allocate_owned(size), size, queue};
    prepare(block);
    return block;
  };
  if (device_.is_capturing(stream)) return owned_.emplace_back(make(bytes, 0).memory).get();
  const std::uint64_t queue = device_.queue_of(stream);
  Block& block = blocks[stream];
  // Freeing waits for the last queue. Keeping its block would leak one for each stream that is ever made.
  if (block.queue != queue) block = {nullptr, 0, queue};
  if (block.bytes < bytes) {
    if (block.memory) owned_.push_back(block.memory);
    // Doubling keeps all outgrown blocks together smaller than the last.
    block = make(std::max(bytes, 2 * block.bytes), queue);
  }
  return block.memory.get();
}

void* Workspace::reserve(std::size_t bytes, Stream stream) {
  return reserve(scratch_, bytes, stream, [](const Block& /*block*/) {});
}

void* Workspace::reserve_marked(std::size_t bytes, Stream stream) {
  return reserve(marked_, bytes, stream,
                 [&](const Block& block) { device_.fill(block.memory.get(), 0xff, block.bytes, stream); });
}

void Workspace::keep_if_captured(std::initializer_list<std::reference_wrapper<const Resource>> memory,
                                 Stream stream) {
  if (device_.is_capturing(stream)) owned_.append_range(memory);
}

}  // namespace kiln
