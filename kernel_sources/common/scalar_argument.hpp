// The library includes this file too.
#pragma once

namespace kiln {

/// An alpha or beta: in device memory if `pointer` is set, and `bytes` are then zeros; else their leading
/// ones.
struct ScalarArgument {
  const void* pointer;
  alignas(8) unsigned char bytes[16];
};

}  // namespace kiln
