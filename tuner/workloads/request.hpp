#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "runtime/engine/fields.hpp"
#include "runtime/ops/operands.hpp"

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

/// As a winner keeps it, with a matrix file's whole path.
std::string request_as_text(Request request);
/// Throws if the text is not one.
Request request_from_text(const std::string& text);

std::int64_t whole_number(const Request& request, const std::string& name, std::int64_t least,
                          std::int64_t most);
double real_number(const Request& request, const std::string& name);

// Flags that several operations take.

Flag matrix_flag();
Flag index_flag();
Flag beta_flag();
Flag interface_flag();
const ElementType& type_of(const Request& request);
kiln_indextype index_type_of(const Request& request);
kiln_order order_of(const Request& request, const std::string& name);
/// The address that --align gives an array, counted from an aligned one. It is enough to tell the problem.
const void* misalignment_of(const Request& request);

/// What the library noted of a call, or `typical` if it noted no such number.
template <class Number>
Number noted(const Fields& sample, const char* name, Number typical) {
  const auto field = sample.find(name);
  return field == sample.end() ? typical : parse_number<Number>(field->second).value_or(typical);
}

}  // namespace kiln::tuner
