#pragma once

#include <kiln/kiln.h>

#include <stdexcept>
#include <string>

namespace kiln {

/// What the C++ interface throws where the C interface returns a status.
class Error : public std::runtime_error {
 public:
  Error(kiln_status status, const std::string& cause) : std::runtime_error(cause), status_(status) {}

  kiln_status status() const noexcept { return status_; }

 private:
  kiln_status status_;
};

/// Throws unless a call to the C interface succeeded.
inline void check(kiln_status status) {
  if (status != kiln_status_success) throw Error(status, kiln_last_error());
}

}  // namespace kiln
