#include "runtime/compiler/rtc_library.hpp"

#include <dlfcn.h>

#include <atomic>
#include <cstdlib>

#include "runtime/support/error.hpp"

namespace kiln {

namespace {

std::atomic<bool> is_exiting = false;

}  // namespace

RtcLibrary::RtcLibrary(const std::filesystem::path& file, std::string prefix, std::string code_getter)
    : library_(dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL)),
      prefix_(std::move(prefix)),
      code_getter_(std::move(code_getter)) {
  if (!library_) fail(kiln_status_compile_error, "cannot load the compiler: {}", dlerror());
}

// After every use, since each may have made statics, and the last registered is the first to run.
RtcLibrary::~RtcLibrary() {
  std::atexit([] { is_exiting = true; });
}

bool RtcLibrary::may_have_shut_down() { return is_exiting; }

template <class... Arguments>
int RtcLibrary::call(const std::string& name, Arguments... arguments) const {
  void* function = dlsym(library_, (prefix_ + name).c_str());
  if (!function) fail(kiln_status_compile_error, "cannot use the compiler: {}", dlerror());
  return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
}

int RtcLibrary::version() const {
  int major = 0;
  int minor = 0;
  call("Version", &major, &minor);
  return major * 100 + minor;
}

std::vector<int> RtcLibrary::architectures() const {
  int count = 0;
  call("GetNumSupportedArchs", &count);
  std::vector<int> known(static_cast<std::size_t>(count));
  call("GetSupportedArchs", known.data());
  return known;
}

std::string RtcLibrary::fetch(void* program, const std::string& getter) const {
  std::size_t size = 0;
  call(getter + "Size", program, &size);
  std::string bytes(size, '\0');
  if (size > 0 && call(getter, program, bytes.data()) != 0) bytes.clear();
  return bytes;
}

RtcLibrary::Program RtcLibrary::create(const KernelSource& source) const {
  std::vector<const char*> header_texts;
  std::vector<const char*> header_names;
  for (const SourceFile& header : source.headers) {
    header_texts.push_back(header.text().data());
    header_names.push_back(header.name().c_str());
  }
  void* program = nullptr;
  if (const int error = call("CreateProgram", &program, source.text.c_str(), "kernel.hip",
                             static_cast<int>(header_texts.size()), header_texts.data(), header_names.data()))
    fail(kiln_status_compile_error, "{}CreateProgram failed with error {}", prefix_, error);
  return {{program, [this](void* owned) { call("DestroyProgram", &owned); }}, source.entry};
}

RtcLibrary::Output RtcLibrary::compile(const Program& program,
                                       const std::vector<std::string>& options) const {
  std::vector<const char*> option_texts;
  option_texts.reserve(options.size());
  for (const std::string& option : options) option_texts.push_back(option.c_str());
  void* handle = program.handle.get();
  const int error =
      call("CompileProgram", handle, static_cast<int>(option_texts.size()), option_texts.data());
  Output output{error == 0 ? fetch(handle, code_getter_) : "", fetch(handle, "GetProgramLog")};
  std::erase(output.log, '\0');
  if (output.bytes.empty())
    fail(kiln_status_compile_error, "cannot compile {}:\n{}", program.entry, output.log);
  return output;
}

}  // namespace kiln
