#pragma once

namespace kiln {

/// For process-wide state. It is never destroyed, so a program may call kiln from a static destructor.
template <class T>
T& immortal() {
  return *new T();
}

}  // namespace kiln
