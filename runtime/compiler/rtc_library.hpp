#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "runtime/compiler/source.hpp"

namespace kiln {

/// hipRTC or NVRTC, loaded for good. Their calls differ only in name, and need no vendor's header.
class RtcLibrary {
 public:
  struct Output {
    std::string bytes;
    std::string log;
  };

  struct Program {
    std::shared_ptr<void> handle;
    std::string entry;
  };

  /// `prefix` starts every call's name, and `code_getter` names the one that returns machine code.
  RtcLibrary(const std::filesystem::path& file, std::string prefix, std::string code_getter);
  RtcLibrary(const RtcLibrary&) = delete;
  RtcLibrary& operator=(const RtcLibrary&) = delete;
  ~RtcLibrary();

  /// True once the program exits after a use. Its own statics may then outlive those of the compiler.
  static bool may_have_shut_down();

  /// As major * 100 + minor.
  int version() const;
  /// NVRTC's, such as 90.
  std::vector<int> architectures() const;
  /// It must not outlive this object.
  Program create(const KernelSource& source) const;
  Output compile(const Program& program, const std::vector<std::string>& options) const;

 private:
  template <class... Arguments>
  int call(const std::string& name, Arguments... arguments) const;
  std::string fetch(void* program, const std::string& getter) const;

  void* library_;
  std::string prefix_;
  std::string code_getter_;
};

}  // namespace kiln
