#include <dlfcn.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "runtime/compiler/rtc_library.hpp"
#include "runtime/compiler/toolchain.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/library_search.hpp"
#include "runtime/support/settings.hpp"
#include "runtime/support/text.hpp"

namespace kiln {
namespace {

namespace fs = std::filesystem;

std::optional<fs::path> locate_nvrtc() {
  std::vector<fs::path> folders;
  if (const auto toolkit = environment_variable("CUDA_PATH")) folders.push_back(fs::path(*toolkit) / "lib64");
  folders.insert(folders.end(), {KILN_CUDA_LIBRARY_FOLDER, "/usr/local/cuda/lib64"});
  return find_library({"libnvrtc.so.13", "libnvrtc.so.12"}, folders);
}

std::vector<std::string> nvrtc_options(const Architecture& architecture) {
  return {"--gpu-architecture=" + architecture.name, "--ptxas-options=-v"};
}

/// The number before `unit` in ptxas's report, which leaves out what is zero.
int reported(std::string_view log, std::string_view unit) {
  const std::size_t end = log.find(unit);
  if (end == std::string_view::npos) return 0;
  const std::size_t start = log.find_last_not_of("0123456789", end - 1) + 1;
  return parse_number<int>(log.substr(start, end - start)).value_or(0);
}

Binary compile_with_nvrtc(const Compiler& compiler, const KernelSource& source,
                          const std::vector<std::string>& options) {
  const RtcLibrary nvrtc(compiler.file(), "nvrtc", "GetCUBIN");
  const int version = nvrtc.version();
  const std::string& target = compiler.architecture().name;
  const std::vector<int> known = nvrtc.architectures();
  if (std::ranges::none_of(known, [&](int number) { return target == fmt::format("sm_{}", number); }))
    fail(kiln_status_compile_error, "{} does not know {}, only sm_{}; CUDA_PATH can name another toolkit",
         compiler.file().string(), target, fmt::join(known, ", sm_"));
  // NVRTC asks for this by name, and its folder need not be on the loader's path.
  const std::string builtins = fmt::format("libnvrtc-builtins.so.{}.{}", version / 100, version % 100);
  dlopen((compiler.file().parent_path() / builtins).c_str(), RTLD_NOW | RTLD_LOCAL);
  // Neither changes the code. NVRTC's own cache would start the driver and swallow ptxas's report.
  std::vector<std::string> all_options = options;
  if (version >= 1209) all_options.insert(all_options.end(), {"--no-cache", "--minimal"});
  auto [bytes, log] = nvrtc.compile(nvrtc.create(source), all_options);
  return {std::move(bytes),
          {reported(log, " registers"), reported(log, " bytes smem"), reported(log, " bytes stack frame")}};
}

}  // namespace

const Toolchain nvrtc_toolchain{"NVRTC from the CUDA toolkit, or set CUDA_PATH", locate_nvrtc, nvrtc_options,
                                compile_with_nvrtc};

}  // namespace kiln
