#include "runtime/device/architecture.hpp"

#include <algorithm>

#include "runtime/support/error.hpp"
#include "runtime/support/text.hpp"

namespace kiln {
namespace {

struct Family {
  Vendor vendor;
  int wave_size;
  std::string_view names;
};

constexpr Family families[] = {
    {Vendor::amd, 64, "gfx900 gfx906 gfx908 gfx90a gfx942 gfx950"},
    {Vendor::amd, 32,
     "gfx1010 gfx1030 gfx1031 gfx1032 gfx1100 gfx1101 gfx1102 gfx1150 gfx1151 gfx1200 gfx1201"},
    {Vendor::nvidia, 32, "sm_70 sm_75 sm_80 sm_86 sm_87 sm_89 sm_90 sm_100 sm_103 sm_120 sm_121"},
    {Vendor::emulator, 32, "emu32"},
    {Vendor::emulator, 64, "emu64"},
};

}  // namespace

int Architecture::shared_bytes() const {
  if (name == "sm_90" || name == "sm_100" || name == "sm_103") return 227 << 10;
  if (name == "sm_80" || name == "sm_87") return 163 << 10;
  return vendor == Vendor::nvidia && has_matrix_tile() ? 99 << 10 : 64 << 10;
}

bool Architecture::has_matrix_tile() const {
  if (vendor != Vendor::nvidia) return vendor == Vendor::emulator;
  return parse_number<int>(std::string_view(name).substr(name.find('_') + 1)) >= 80;
}

bool Architecture::has_fast_f64_matrix_tile() const {
  return name == "sm_80" || name == "sm_90" || name == "sm_100";
}

std::string_view without_features(std::string_view target) { return target.substr(0, target.find(':')); }

std::optional<Architecture> find_architecture(std::string_view name) {
  for (const Family& family : families)
    if (std::ranges::count(split(family.names, ' '), without_features(name)) > 0)
      return Architecture{std::string(without_features(name)), family.vendor, family.wave_size};
  return std::nullopt;
}

Architecture architecture_named(std::string_view name) {
  if (std::optional<Architecture> found = find_architecture(name)) return *std::move(found);
  std::string known;
  for (const Family& family : families) known += fmt::format(" {}", family.names);
  fail(kiln_status_invalid_value, "unknown target '{}'; the known ones are{}", name, known);
}

}  // namespace kiln
