#pragma once

#include <functional>

#include "tuner/cli/cache/inspection.hpp"

namespace kiln::cli {

/// Has `fill` make the file under another name, and puts it in place only once it is whole. A cache in use is
/// refused as the target, and so is any database but an older state of the new one.
void replace_file(const std::filesystem::path& target, const Inspection& inspection,
                  const std::function<void(const std::filesystem::path&)>& fill);

/// The same for text, which may also go to a device, a pipe, or with "-" the standard output.
void write_text(const std::filesystem::path& target, const Inspection& inspection, std::string_view text);

}  // namespace kiln::cli
