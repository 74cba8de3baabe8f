#include "runtime/compiler/toolchain.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"
#include "runtime/support/process.hpp"

namespace kiln {
namespace {

namespace fs = std::filesystem;

constexpr Seconds time_limit{300};

std::optional<fs::path> locate_host_compiler() {
  for (const char* file : {KILN_HOST_COMPILER, "/usr/bin/c++"})
    if (fs::exists(file)) return file;
  return std::nullopt;
}

std::vector<std::string> host_compiler_options(const Architecture& /*architecture*/) {
  return {
      "-DKILN_EMULATOR",
      "-shared",
      "-fPIC",
      "-pipe",
      "-fvisibility=hidden",
      "-fno-strict-aliasing",
      "-fno-math-errno",
      "-fno-exceptions",
#ifdef KILN_SANITIZE
      // Optimizing a sanitized kernel takes longer than running it.
      "-O0",
      "-g1",
      "-fsanitize=address,undefined",
      "-fno-sanitize-recover=all",
      // A block's fibers would fill the thread's pool of fake frames, and each call would then search all of
      // it.
      "--param=asan-use-after-return=0",
#else
      "-O1",
      // A GPU faults on a misaligned access, and an overrun of a __shared__ array meets no guard page.
      "-fsanitize=alignment,bounds",
      "-fsanitize-undefined-trap-on-error",
      "-nodefaultlibs",
#endif
  };
}

Binary compile_with_host_compiler(const Compiler& compiler, const KernelSource& source,
                                  const std::vector<std::string>& options) {
  const TemporaryFolder folder;
  for (const SourceFile& header : source.headers) write_file(folder.path() / header.name(), header.text());
  const fs::path input = folder.path() / "kernel.hip";
  const fs::path output = folder.path() / "kernel.so";
  write_file(input, fmt::format("{}\nKILN_EMULATOR_ENTRY({})\n", source.text, source.entry));

  std::vector<std::string> command{compiler.file()};
  command.append_range(options);
  command.insert(command.end(),
                 {"-I", folder.path(), "-o", output, "-x", "c++", input, "-lgcc", "-Wl,--as-needed", "-lm"});
  const Ending ending = Process(command, Process::Group::shared).finish(after(time_limit));
  if (!ending.succeeded || !fs::exists(output))
    fail(kiln_status_compile_error, "cannot compile {}: {} {}\n{}", source.entry, compiler.file().string(),
         ending.description, ending.output);
  return {read_file(output), {}};
}

}  // namespace

const Toolchain host_toolchain{"g++", locate_host_compiler, host_compiler_options,
                               compile_with_host_compiler};

}  // namespace kiln
