#pragma once

#include <utility>

namespace kiln {

/// For process-wide state. It is never destroyed, so a program may call kiln from a static destructor.
template <class T, class... Arguments>
T& immortal(Arguments&&... arguments) {
  return *new T(std::forward<Arguments>(arguments)...);
}

}  // namespace kiln
