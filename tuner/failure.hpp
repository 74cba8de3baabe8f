#pragma once

#include <string>

namespace kiln::tuner {

/// The outcomes of a trial, as the cache stores them.
namespace outcome {
constexpr const char* ok = "ok";
constexpr const char* compile_error = "compile_error";
constexpr const char* fault = "fault";
constexpr const char* hang = "hang";
constexpr const char* wrong_value = "wrong_value";
constexpr const char* unwritten = "unwritten";
constexpr const char* stray_write = "stray_write";
}  // namespace outcome

/// Why a variant loses.
struct Failure {
  std::string outcome;
  std::string reason;
};

}  // namespace kiln::tuner
