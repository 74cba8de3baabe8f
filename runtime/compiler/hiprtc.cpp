#include <elf.h>

#include <cstring>
#include <nlohmann/json.hpp>

#include "runtime/compiler/library_search.hpp"
#include "runtime/compiler/rtc_library.hpp"
#include "runtime/compiler/toolchain.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"
#include "runtime/support/settings.hpp"
#include "runtime/support/text.hpp"

namespace kiln {
namespace {

namespace fs = std::filesystem;

constexpr Elf64_Word metadata_note = 32;

std::optional<fs::path> locate_runtime() {
  if (auto loaded = loaded_library("libamdhip64.so")) return loaded;
  std::vector<fs::path> folders;
  if (const auto rocm = environment_variable("ROCM_PATH")) folders.push_back(fs::path(*rocm) / "lib");
  folders.insert(folders.end(), {KILN_HIP_LIBRARY_FOLDER, "/opt/rocm/lib"});
  return find_library({"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5"}, folders);
}

/// The runtime's own, since two versions in one process crash. Early runtimes hold hipRTC themselves.
std::optional<fs::path> locate() {
  std::optional<fs::path> runtime = locate_runtime();
  if (!runtime) return std::nullopt;
  const std::string name = fs::canonical(*runtime).filename();
  const std::vector<std::string_view> parts = split(name, '.');
  const fs::path separate =
      runtime->parent_path() / (parts.size() > 2 ? fmt::format("libhiprtc.so.{}", parts[2]) : "libhiprtc.so");
  return fs::exists(separate) ? separate : *runtime;
}

std::vector<std::string> options(const Architecture& architecture) {
  return {"--offload-arch=" + architecture.name, "-O3", "-nostdinc"};
}

template <class Record>
Record record_at(std::string_view elf, std::size_t offset) {
  Record record{};
  elf.copy(reinterpret_cast<char*>(&record), sizeof(record), offset);
  return record;
}

std::string_view metadata_of(std::string_view elf) {
  const auto padded = [](std::size_t bytes) { return (bytes + 3) / 4 * 4; };
  const auto header = record_at<Elf64_Ehdr>(elf, 0);
  for (std::size_t i = 0; i < header.e_phnum; ++i) {
    const auto segment = record_at<Elf64_Phdr>(elf, header.e_phoff + i * header.e_phentsize);
    if (segment.p_type != PT_NOTE) continue;
    for (std::size_t at = segment.p_offset; at < segment.p_offset + segment.p_filesz;) {
      const auto note = record_at<Elf64_Nhdr>(elf, at);
      at += sizeof(note) + padded(note.n_namesz);
      if (note.n_type == metadata_note) return elf.substr(at, note.n_descsz);
      at += padded(note.n_descsz);
    }
  }
  fail(kiln_status_compile_error, "hipRTC's code object has no metadata");
}

cache::Resources resources_of(std::string_view elf) {
  const nlohmann::json kernel = nlohmann::json::from_msgpack(metadata_of(elf)).at("amdhsa.kernels").at(0);
  return {kernel.at(".vgpr_count"), kernel.at(".group_segment_fixed_size"),
          kernel.at(".private_segment_fixed_size")};
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the other toolchains add to theirs.
Binary compile(const fs::path& compiler, const KernelSource& source, std::vector<std::string> options) {
  // hipRTC fails without a word when it cannot write there.
  const TemporaryFolder usable;
  std::string bytes = RtcLibrary(compiler, "hiprtc", "GetCode").compile(source, options).bytes;
  const cache::Resources resources = resources_of(bytes);
  return {std::move(bytes), resources};
}

}  // namespace

const Toolchain hiprtc_toolchain{"ROCm's HIP runtime, or set ROCM_PATH", locate, options, compile};

}  // namespace kiln
