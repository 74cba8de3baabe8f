#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "runtime/engine/fields.hpp"

namespace kiln::tuner {

/// One concrete call, as the command line gives it: a value for each flag, by the flag's name.
using Request = Fields;

struct Flag {
  std::string name;
  std::string default_value;
  std::string help;
  /// If any, the value must be one of them.
  std::vector<std::string> choices{};
};

/// Fills in the defaults. An unknown flag or a value outside the choices is a usage error.
Request complete(Request request, const std::vector<Flag>& flags, const std::string& operation);

std::int64_t whole_number(const Request& request, const std::string& name, std::int64_t least,
                          std::int64_t most);
double real_number(const Request& request, const std::string& name);

}  // namespace kiln::tuner
