#include "runtime/compiler/compiler.hpp"

#include "cache/digest.hpp"
#include "runtime/compiler/compile_job.hpp"
#include "runtime/compiler/rtc_library.hpp"
#include "runtime/compiler/toolchain.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"
#include "runtime/support/messages.hpp"
#include "runtime/support/process.hpp"

namespace kiln {
namespace {

const Toolchain& toolchain_for(const Architecture& architecture) {
  if (architecture.vendor == Vendor::amd) return hiprtc_toolchain;
  return architecture.vendor == Vendor::nvidia ? nvrtc_toolchain : host_toolchain;
}

std::vector<std::string> options_for(const Architecture& architecture) {
  std::vector<std::string> options = toolchain_for(architecture).options(architecture);
  options.emplace_back("-std=c++17");
  options.push_back(fmt::format("-DKILN_WAVE_SIZE={}", architecture.wave_size));
  return options;
}

}  // namespace

std::string code_key(const KernelSource& source, const Architecture& architecture) {
  const std::vector<std::string> options = options_for(architecture);
  std::vector<std::string_view> parts{architecture.name, source.entry, source.text};
  parts.append_range(options);
  for (const SourceFile& header : source.headers) parts.insert(parts.end(), {header.name(), header.text()});
  return cache::digest(parts);
}

Compiler::Compiler(Architecture architecture, const std::filesystem::path& file)
    : architecture_(std::move(architecture)),
      file_(file),
      identity_(fmt::format("{} ({} bytes)", std::filesystem::canonical(file).filename().string(),
                            std::filesystem::file_size(file))) {}

std::optional<Compiler> Compiler::find(const Architecture& architecture) {
  const std::optional<std::filesystem::path> file = toolchain_for(architecture).locate();
  if (!file) return std::nullopt;
  return Compiler(architecture, *file);
}

std::string Compiler::absence(const Architecture& architecture) {
  return fmt::format("there is no compiler for {}: install {}", architecture.name,
                     toolchain_for(architecture).description);
}

Compiler Compiler::require(const Architecture& architecture) {
  std::optional<Compiler> compiler = find(architecture);
  if (!compiler) fail(kiln_status_compile_error, "{}", absence(architecture));
  return *std::move(compiler);
}

std::string Compiler::build_of(const std::vector<KernelSource>& sources) const {
  std::string keys;
  for (const KernelSource& source : sources) keys += code_key(source, architecture_);
  return cache::digest({identity_, keys});
}

std::vector<cache::Code> Compiler::compile_in_child(const std::vector<KernelSource>& sources) const {
  const Process child({command_file(), "worker", "compile"}, Process::Group::shared);
  send_message(child.socket(), CompileJob{architecture_, file_, sources});
  const nlohmann::json reply = receive_message(child.socket()).value_or(nlohmann::json::object());
  if (!reply.contains("answer"))
    fail(kiln_status_compile_error, "{}", reply.value("error", "the process that was to compile has died"));
  return reply.at("answer");
}

cache::Code Compiler::compile(const KernelSource& source) const {
  if (RtcLibrary::may_have_shut_down()) return compile_in_child({source}).at(0);
  Binary binary = toolchain_for(architecture_).compile(*this, source, options_for(architecture_));
  return {.key = code_key(source, architecture_),
          .compiler = identity_,
          .target = architecture_.name,
          .entry = source.entry,
          .resources = binary.resources,
          .bytes = std::move(binary.bytes)};
}

}  // namespace kiln
