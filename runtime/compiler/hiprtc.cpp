#include <dlfcn.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "runtime/compiler/amd_metadata.hpp"
#include "runtime/compiler/rtc_library.hpp"
#include "runtime/compiler/toolchain.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"
#include "runtime/support/library_search.hpp"
#include "runtime/support/settings.hpp"
#include "runtime/support/text.hpp"

namespace kiln {
namespace {

namespace fs = std::filesystem;

std::optional<fs::path> locate_runtime() {
  if (const auto loaded = loaded_libraries("libamdhip64.so"); !loaded.empty()) return loaded.front();
  std::vector<fs::path> folders;
  if (const auto rocm = environment_variable("ROCM_PATH")) folders.push_back(fs::path(*rocm) / "lib");
  folders.insert(folders.end(), {KILN_HIP_LIBRARY_FOLDER, "/opt/rocm/lib"});
  return find_library({KILN_HIP_RUNTIME, "libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5"},
                      folders);
}

/// The runtime's own, since two versions in one process crash. Before HIP 7 the runtime holds one itself.
std::optional<fs::path> locate_hiprtc() {
  std::optional<fs::path> runtime = locate_runtime();
  if (!runtime) return std::nullopt;
  const std::string name = fs::canonical(*runtime).filename();
  const std::vector<std::string_view> parts = split(name, '.');
  const int major = parts.size() > 2 ? parse_number<int>(parts[2]).value_or(0) : 0;
  fs::path separate =
      runtime->parent_path() / (major > 0 ? fmt::format("libhiprtc.so.{}", major) : "libhiprtc.so");
  if (fs::exists(separate)) return separate;
  return major < 7 ? runtime : std::nullopt;
}

std::vector<std::string> hiprtc_options(const Architecture& architecture) {
  return {"--offload-arch=" + architecture.name, "-O3", "-nostdinc"};
}

/// Asks comgr, which hipRTC loads with its first program and compiles through.
bool rejects_target(const fs::path& comgr, const std::string& target) {
  const OpenLibrary library = open_if_loaded(comgr);
  const auto count_targets =
      reinterpret_cast<int (*)(std::size_t*)>(dlsym(library.get(), "amd_comgr_get_isa_count"));
  const auto name_target =
      reinterpret_cast<int (*)(std::size_t, const char**)>(dlsym(library.get(), "amd_comgr_get_isa_name"));
  if (!count_targets || !name_target) return false;
  std::size_t count = 0;
  count_targets(&count);
  for (std::size_t i = 0; i < count; ++i) {
    const char* name = "";
    name_target(i, &name);
    if (std::string_view(name).ends_with("--" + target)) return false;
  }
  return true;
}

Binary compile_with_hiprtc(const Compiler& compiler, const KernelSource& source,
                           const std::vector<std::string>& options) {
  // hipRTC fails without a word when it cannot write there.
  const TemporaryFolder usable;
  const Architecture& target = compiler.architecture();
  const RtcLibrary hiprtc(compiler.file(), "hiprtc", "GetCode");
  const RtcLibrary::Program program = hiprtc.create(source);
  const std::vector<fs::path> loaded = loaded_libraries("libamd_comgr");
  if (!loaded.empty() &&
      std::ranges::all_of(loaded, [&](const fs::path& comgr) { return rejects_target(comgr, target.name); }))
    fail(kiln_status_compile_error,
         "{} does not know {}, and would crash on it. Use a newer ROCm; for `kiln compile`, KILN_HIPRTC can "
         "name a newer hipRTC",
         compiler.file().string(), target.name);
  std::string bytes = hiprtc.compile(program, options).bytes;
  const nlohmann::json kernel = amd_metadata(bytes).at("amdhsa.kernels").at(0);
  // Variables of HIP's own can change it.
  if (const int wave_size = kernel.at(".wavefront_size"); wave_size != target.wave_size)
    fail(kiln_status_compile_error, "hipRTC built {} for waves of {}, but {} has waves of {}", source.entry,
         wave_size, target.name, target.wave_size);
  return {std::move(bytes),
          {kernel.at(".vgpr_count"), kernel.at(".group_segment_fixed_size"),
           kernel.at(".private_segment_fixed_size")}};
}

}  // namespace

const Toolchain hiprtc_toolchain{"ROCm's HIP runtime and hipRTC, or set ROCM_PATH", locate_hiprtc,
                                 hiprtc_options, compile_with_hiprtc};

}  // namespace kiln
