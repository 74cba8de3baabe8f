#include "runtime/engine/kernel_loader.hpp"

#include <fmt/format.h>

#include <map>
#include <mutex>
#include <utility>

#include "runtime/support/error.hpp"
#include "runtime/support/immortal.hpp"
#include "runtime/support/process.hpp"
#include "runtime/support/text.hpp"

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

Resource KernelLoader::load(const KernelSource& source, const std::string& scope) {
  const std::string key = code_key(source, device_.info().architecture);
  Slot& slot = slot_for(device_, key);
  const std::scoped_lock lock(slot.loading);
  if (!slot.kernel) slot.kernel = load_stored(key, source.entry);
  if (slot.kernel) return slot.kernel;
  if (!compiler()) fail_for_lack_of(source, scope);

  const CompileTurn turn = caches_.turn_to_compile(key);
  slot.kernel = load_stored(key, source.entry);
  if (!slot.kernel) slot.kernel = compile(source);
  return slot.kernel;
}

const Compiler* KernelLoader::compiler() {
  if (!std::exchange(has_sought_compiler_, true) && settings_.may_compile)
    compiler_ = Compiler::find(device_.info().architecture);
  return compiler_ ? &*compiler_ : nullptr;
}

Resource KernelLoader::load_stored(const std::string& key, const std::string& entry) {
  Resource kernel;
  const auto loads = [&](const cache::Code& code) {
    try {
      kernel = device_.load(code.bytes, entry);
    } catch (const Error& error) {
      settings_.warn_once(fmt::format("passing over the stored code of {}: {}", entry, error.what()), key);
    }
    return kernel != nullptr;
  };
  caches_.find_code(key, compiler() ? std::optional(compiler()->identity()) : std::nullopt, loads);
  return kernel;
}

Resource KernelLoader::compile(const KernelSource& source) {
  const Clock::time_point start = Clock::now();
  const cache::Code code = compiler()->compile(source);
  ++compile_count_;
  settings_.log(LogLevel::info,
                fmt::format("compiled {} in {:.0f} ms", source.entry, since(start).count() * 1e3));
  caches_.keep(code);
  return device_.load(code.bytes, source.entry);
}

void KernelLoader::fail_for_lack_of(const KernelSource& source, const std::string& scope) const {
  const Architecture& architecture = device_.info().architecture;
  const std::string lack =
      fmt::format("no cache holds {}, and {}", source.entry,
                  settings_.may_compile ? Compiler::absence(architecture) : "KILN_JIT is off");
  if (scope.empty()) fail(kiln_status_compile_error, "{}", lack);
  const std::string into =
      settings_.site_caches.empty()
          ? ""
          : fmt::format("KILN_CACHE={} ", shell_word(settings_.site_caches.front().string()));
  fail(kiln_status_compile_error,
       "{}. This adds it, on a machine that needs no GPU:\n{}kiln compile {} --target {}", lack, into, scope,
       architecture.name);
}

}  // namespace kiln
