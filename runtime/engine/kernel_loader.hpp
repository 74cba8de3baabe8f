#pragma once

#include "runtime/compiler/compiler.hpp"
#include "runtime/engine/caches.hpp"

namespace kiln {

/// Gets kernels onto one device: loaded already, else from a cache, else compiled and stored. They stay
/// loaded for all handles of the device.
class KernelLoader {
 public:
  KernelLoader(Device& device, const Settings& settings)
      : device_(device), settings_(settings), caches_(settings) {}

  const Caches& caches() const { return caches_; }
  int compile_count() const { return compile_count_; }

  /// If it cannot compile, the error gives the `kiln compile` line with `scope`, which must cover the kernel.
  Resource load(const KernelSource& source, const std::string& scope);

 private:
  /// Null if there is none, or the settings forbid its use.
  const Compiler* compiler();
  Resource load_stored(const std::string& key, const std::string& entry);
  Resource compile(const KernelSource& source);
  [[noreturn]] void fail_for_lack_of(const KernelSource& source, const std::string& scope) const;

  Device& device_;
  const Settings& settings_;
  Caches caches_;
  std::optional<Compiler> compiler_;
  bool has_sought_compiler_ = false;
  int compile_count_ = 0;
};

}  // namespace kiln
