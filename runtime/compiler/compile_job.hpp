// What a process that compiles for another is asked, and answers.
#pragma once

#include <nlohmann/json.hpp>

#include "runtime/compiler/compiler.hpp"

namespace kiln {
inline void to_json(nlohmann::json& json, const SourceFile& file) {
  json = nlohmann::json::array({file.name(), file.text()});
}
inline void from_json(const nlohmann::json& json, SourceFile& file) { file = {json.at(0), json.at(1)}; }
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelSource, entry, text, headers)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Hardware, compute_units, cache_mebibytes, registers, shared_kibibytes,
                                   matrix_tile)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Architecture, name, vendor, wave_size, hardware)

struct CompileJob {
  Architecture architecture;
  std::string compiler;
  std::vector<KernelSource> sources;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CompileJob, architecture, compiler, sources)
}  // namespace kiln

namespace kiln::cache {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Resources, registers, shared_bytes, scratch_bytes)
// CBOR carries any bytes in a string.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Code, key, compiler, target, entry, resources, bytes)
}  // namespace kiln::cache
