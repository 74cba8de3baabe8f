// What the tuner and its workers send each other.
#pragma once

#include <nlohmann/json.hpp>

#include "cache/records.hpp"
#include "runtime/compiler/source.hpp"
#include "runtime/device/architecture.hpp"
#include "tuner/failure.hpp"

namespace kiln {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SourceFile, name, text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelSource, entry, text, headers)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Architecture, name, vendor, wave_size)
}  // namespace kiln

namespace kiln::cache {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Resources, registers, shared_bytes, scratch_bytes)
// CBOR carries any bytes in a string.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Code, key, compiler, target, entry, resources, bytes)
}  // namespace kiln::cache

namespace kiln::tuner {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Failure, outcome, reason)
}  // namespace kiln::tuner
