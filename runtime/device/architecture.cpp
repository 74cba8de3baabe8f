#include "runtime/device/architecture.hpp"

#include <algorithm>

#include "runtime/support/error.hpp"
#include "runtime/support/text.hpp"

namespace kiln {
namespace {

using enum Vendor;
using enum MatrixTile;

struct Family {
  std::string_view names;
  Vendor vendor;
  int wave_size;
  Hardware hardware;
};

constexpr int kibi = 1024;

constexpr Family families[] = {
    {"gfx900 gfx906", amd, 64, {64, 4, 64 * kibi, 64, none}},
    {"gfx90c", amd, 64, {8, 1, 64 * kibi, 64, none}},
    {"gfx908", amd, 64, {120, 8, 64 * kibi, 64, none}},
    {"gfx90a", amd, 64, {110, 8, 128 * kibi, 64, fast_f64}},
    {"gfx942", amd, 64, {304, 256, 128 * kibi, 64, fast_f64}},
    {"gfx940 gfx941 gfx950", amd, 64, {256, 256, 128 * kibi, 64, none}},
    // These have twice the registers, but hipRTC 5 does not use them for a large thread block.
    {"gfx1010 gfx1011 gfx1012", amd, 32, {20, 4, 64 * kibi, 64, none}},
    {"gfx1030", amd, 32, {40, 128, 64 * kibi, 64, none}},
    {"gfx1031", amd, 32, {20, 96, 64 * kibi, 64, none}},
    {"gfx1032 gfx1034", amd, 32, {16, 32, 64 * kibi, 64, none}},
    {"gfx1033 gfx1035 gfx1036", amd, 32, {6, 2, 64 * kibi, 64, none}},
    {"gfx1102", amd, 32, {16, 32, 128 * kibi, 64, none}},
    {"gfx1103 gfx1150 gfx1152", amd, 32, {8, 2, 128 * kibi, 64, none}},
    {"gfx1100", amd, 32, {48, 96, 192 * kibi, 64, none}},
    {"gfx1101 gfx1201", amd, 32, {32, 64, 192 * kibi, 64, none}},
    {"gfx1151 gfx1200", amd, 32, {20, 32, 192 * kibi, 64, none}},
    {"sm_70 sm_75", nvidia, 32, {80, 6, 64 * kibi, 64, none}},
    {"sm_80", nvidia, 32, {108, 40, 64 * kibi, 163, fast_f64}},
    {"sm_86", nvidia, 32, {84, 6, 64 * kibi, 99, slow_f64}},
    {"sm_87", nvidia, 32, {16, 4, 64 * kibi, 163, slow_f64}},
    {"sm_89 sm_120", nvidia, 32, {188, 96, 64 * kibi, 99, slow_f64}},
    {"sm_90", nvidia, 32, {132, 50, 64 * kibi, 227, fast_f64}},
    {"sm_100", nvidia, 32, {148, 126, 64 * kibi, 227, fast_f64}},
    {"sm_103", nvidia, 32, {160, 126, 64 * kibi, 227, slow_f64}},
    {"sm_121", nvidia, 32, {48, 24, 64 * kibi, 99, slow_f64}},
    // As large as sm_90, so that tests meet the defaults of a real GPU.
    {"emu32", emulator, 32, {132, 50, 64 * kibi, 64, slow_f64}},
    {"emu64", emulator, 64, {132, 50, 64 * kibi, 64, slow_f64}},
};

constexpr Hardware unlisted_amd{32, 4, 64 * kibi, 64, none};
constexpr Hardware unlisted_before_sm_80{64, 4, 64 * kibi, 48, none};
constexpr Hardware unlisted_nvidia{64, 4, 64 * kibi, 99, slow_f64};

}  // namespace

std::string_view without_features(std::string_view target) { return target.substr(0, target.find(':')); }

std::optional<Architecture> find_architecture(std::string_view name) {
  for (const Family& family : families)
    if (std::ranges::contains(split(family.names, ' '), without_features(name)))
      return Architecture{std::string(without_features(name)), family.vendor, family.wave_size,
                          family.hardware};
  return std::nullopt;
}

Architecture architecture_named(std::string_view name) {
  if (std::optional<Architecture> found = find_architecture(name)) return *std::move(found);
  std::string known;
  for (const Family& family : families) known += fmt::format(" {}", family.names);
  fail(kiln_status_invalid_value, "unknown target '{}'; the known ones are{}", name, known);
}

Architecture architecture_of_device(std::string_view name, Vendor vendor, int wave_size) {
  const std::optional<Architecture> listed = find_architecture(name);
  Hardware unlisted = unlisted_amd;
  if (vendor == nvidia)
    unlisted = parse_number<int>(name.substr(name.find('_') + 1)).value_or(0) < 80 ? unlisted_before_sm_80
                                                                                   : unlisted_nvidia;
  return {std::string(without_features(name)), vendor, wave_size, listed ? listed->hardware : unlisted};
}

}  // namespace kiln
