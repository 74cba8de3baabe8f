// The library includes this file too.
#pragma once

namespace kiln {

struct ByteRange {
  const void* first;
  unsigned bytes;
};

}  // namespace kiln
