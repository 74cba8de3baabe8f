// Sends a value to a host thread that polls for it. The host's side is `Mailbox`.
#pragma once

#include "common/conversions.hip"

namespace kiln {

/// Each word carries four bytes and says for itself that it has arrived, so none needs a fence.
template <class T>
KILN_DEVICE void post(u64* mailbox, T value) {
  if constexpr (sizeof(T) < 4) {
    post(mailbox, u32{bit_cast<u16>(value)});
  } else {
    const auto pieces = bit_cast<Pack<u32, sizeof(T) / 4, 4>>(value);
#pragma unroll
    for (unsigned i = 0; i < sizeof(T) / 4; ++i)
      static_cast<volatile u64*>(mailbox)[i] = u64{1} << 32 | pieces.elements[i];
  }
}

}  // namespace kiln
