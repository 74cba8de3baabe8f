#include "runtime/engine/kernel_loader.hpp"

#include <fmt/format.h>

#include <map>
#include <mutex>

#include "runtime/compiler/compiler.hpp"
#include "runtime/engine/caches.hpp"
#include "runtime/support/immortal.hpp"
#include "runtime/support/process.hpp"

namespace kiln {
namespace {

/// Threads that need the same kernel wait for one compile; those that need another do not.
struct Slot {
  std::mutex loading;
  Resource kernel;
};

Slot& slot_for(const Device& device, const std::string& key) {
  static std::mutex mutex;
  static auto& slots = immortal<std::map<std::pair<const Device*, std::string>, Slot>>();
  const std::scoped_lock lock(mutex);
  return slots[{&device, key}];
}

}  // namespace

LoadedKernel load_kernel(Device& device, const KernelSource& source, const Settings& settings) {
  const Architecture& architecture = device.info().architecture;
  const std::string key = code_key(source, architecture);
  Slot& slot = slot_for(device, key);
  const std::scoped_lock lock(slot.loading);
  if (slot.kernel) return {slot.kernel, false};

  const Caches caches(settings);
  const std::optional<Compiler> compiler = Compiler::find(architecture);
  std::optional<cache::Code> code =
      caches.find_code(key, compiler ? std::optional(compiler->identity()) : std::nullopt);
  const bool compiled = !code;
  if (!code) {
    const Clock::time_point start = Clock::now();
    code = Compiler::require(architecture).compile(source);
    settings.log(LogLevel::info,
                 fmt::format("compiled {} in {:.0f} ms", source.entry, since(start).count() * 1e3));
    caches.keep(*code);
  }
  slot.kernel = device.load(code->bytes, source.entry);
  return {slot.kernel, compiled};
}

}  // namespace kiln
