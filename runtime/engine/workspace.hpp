#pragma once

#include <map>
#include <vector>

#include "runtime/device/device.hpp"

namespace kiln {

/// A handle's scratch memory. What queued work or a graph may use is kept until the handle goes.
class Workspace {
 public:
  explicit Workspace(Device& device) : device_(device) {}

  /// Calls on one stream share memory, because they run in turn. A captured call gets its own.
  void* reserve(std::size_t bytes, Stream stream);
  /// The same, for memory that is all ones and that each call must leave so.
  void* reserve_marked(std::size_t bytes, Stream stream);
  /// Keeps other memory that a call uses for as long as its workspace, if the call is being captured.
  void keep_if_captured(std::initializer_list<std::reference_wrapper<const Resource>> memory, Stream stream);

 private:
  struct Block {
    Resource memory;
    std::size_t bytes = 0;
    std::uint64_t queue = 0;
  };

  /// `prepare` is called with each new block.
  void* reserve(std::map<Stream, Block>& blocks, std::size_t bytes, Stream stream, auto prepare);

  Device& device_;
  std::map<Stream, Block> scratch_;
  std::map<Stream, Block> marked_;
  std::vector<Resource> owned_;
};

}  // namespace kiln
