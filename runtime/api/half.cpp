#include <bit>
#include <cmath>
#include <kiln/half.hpp>

namespace kiln {

Half::Half(float value) : bits(std::bit_cast<std::uint16_t>(static_cast<_Float16>(value))) {}
Half::operator float() const { return std::bit_cast<_Float16>(bits); }

BFloat16::BFloat16(float value) {
  const auto wide = std::bit_cast<std::uint32_t>(value);
  bits = static_cast<std::uint16_t>(std::isnan(value) ? 0x7fff : (wide + 0x7fff + (wide >> 16 & 1)) >> 16);
}

BFloat16::operator float() const { return std::bit_cast<float>(std::uint32_t{bits} << 16); }

}  // namespace kiln
