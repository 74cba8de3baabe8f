#include <nlohmann/json.hpp>

#include "runtime/compiler/compiler.hpp"
#include "runtime/device/backend.hpp"
#include "runtime/support/error.hpp"
#include "tuner/cli/commands.hpp"
#include "tuner/cli/output.hpp"

namespace kiln::cli {
namespace {

std::string backend_in_use(const Settings& settings) {
  try {
    return find_backend(settings).devices.front().backend;
  } catch (const Error&) {
    return "";
  }
}

}  // namespace

int list_devices(const Options& options) {
  const Settings settings = Settings::from_environment();
  const std::string in_use = backend_in_use(settings);
  nlohmann::ordered_json devices = nlohmann::ordered_json::array();
  nlohmann::ordered_json unavailable = nlohmann::ordered_json::object();
  Table table{{"back end", "device", "name", "architecture", "compute units", "wave", "memory", "compiler"}};
  for (const std::string backend : {"hip", "cuda", "emulator"}) {
    try {
      for (const DeviceInfo& device : load_backend(backend).devices(settings)) {
        const std::optional<Compiler> found = Compiler::find(device.architecture);
        const std::string compiler = found ? found->file().string() : "none";
        devices.push_back({{"backend", backend},
                           {"device", device.ordinal},
                           {"name", device.name},
                           {"architecture", device.architecture.name},
                           {"compute_units", device.compute_units},
                           {"wave_size", device.architecture.wave_size},
                           {"memory_bytes", device.memory_bytes},
                           {"compiler", compiler}});
        table.push_back({backend, std::to_string(device.ordinal), device.name, device.architecture.name,
                         std::to_string(device.compute_units), std::to_string(device.architecture.wave_size),
                         fmt::format("{} MiB", device.memory_bytes >> 20), compiler});
      }
    } catch (const Error& error) {
      unavailable[backend] = error.what();
    }
  }
  if (options.json) {
    print_json({{"backend", in_use.empty() ? nlohmann::ordered_json() : nlohmann::ordered_json(in_use)},
                {"devices", devices},
                {"unavailable", unavailable}});
    return 0;
  }
  print_table(table);
  fmt::print("\n");
  for (const auto& [backend, cause] : unavailable.items())
    fmt::print("{}: {}\n", backend, cause.get<std::string>());
  fmt::print("In use: {}\n",
             in_use.empty() ? "none. KILN_BACKEND=emulator runs the kernels on the CPU" : in_use);
  return 0;
}

}  // namespace kiln::cli
