#pragma once

#include <sched.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cstddef>
#include <string>

namespace kiln {

inline std::size_t host_memory_bytes() {
  return static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
}

inline std::string host_name() {
  utsname names{};
  uname(&names);
  return names.nodename;
}

/// Those that this process may run on, which a batch system may have narrowed.
inline int usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

}  // namespace kiln
