#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kiln::cache {

/// 128 bits in hexadecimal. Moving text from one part to the next changes it.
std::string digest(const std::vector<std::string_view>& parts);

}  // namespace kiln::cache
