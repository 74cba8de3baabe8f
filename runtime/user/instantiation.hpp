#pragma once

#include "runtime/user/declaration.hpp"
#include "runtime/user/sources.hpp"

namespace kiln::user {

/// The user's kernel becomes a device function, and an entry point of kiln's calls it. That gives it a plain
/// name that spells out its variant, one block of arguments whose layout the host knows, and a check of their
/// types by the compiler. hipRTC 5 cannot be relied on for a template's mangled name.
KernelSource instantiate(const Declaration& declaration, const Sources& sources, const Entry& entry,
                         const Problem& problem, const Values& values);

/// Whether the source sees a tunable or an exact size.
bool is_compiled_in(const std::string& name, const Declaration& declaration, const Sources& sources);

/// 0 if the block is one that no GPU launches.
std::int64_t threads_of(const Entry& entry, const Values& values);

}  // namespace kiln::user
