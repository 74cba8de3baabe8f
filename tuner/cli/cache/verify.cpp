#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cache/upkeep.hpp"
#include "tuner/caches/write_lease.hpp"
#include "tuner/cli/cache/inspection.hpp"
#include "tuner/cli/output.hpp"

namespace kiln::cli {
namespace {

struct Findings {
  std::vector<std::string> faults;
  /// What is not damage, but keeps part of the file from being used.
  std::vector<std::string> notes;
};

Findings examine(const CacheFile& file, Inspection& inspection) {
  Findings findings;
  if (const auto reason = file.distrust()) findings.notes.push_back("its code is not used, since " + *reason);
  try {
    const std::unique_ptr<tuner::WriteLease> quiet = tuner::hold_still(file);
    const cache::Store store = file.open();
    findings.faults = cache::structural_faults(store);
    for (const cache::Code& code : cache::damaged_code(store))
      findings.faults.push_back(
          fmt::format("the code of {} for {} fails its checksum", code.entry, code.target));
    for (const cache::Winner& winner : store.winners())
      if (!inspection.assessor().is_usable(winner))
        findings.notes.push_back(
            fmt::format("the winner {} is not legal, so calls pass it over", id_of(winner.subject)));
  } catch (const cache::StoreError& error) {
    findings.faults.emplace_back(error.what());
  }
  return findings;
}

void print_findings(const CacheFile& file, const Findings& findings) {
  print_line(title_of(file));
  for (const std::string& fault : findings.faults) print_line("  fault: " + fault);
  for (const std::string& note : findings.notes) print_line("  note: " + note);
  if (findings.faults.empty()) print_line("  sound");
}

}  // namespace

int verify_cache(const Options& options) {
  Inspection inspection(options);
  nlohmann::ordered_json files = nlohmann::ordered_json::array();
  bool is_sound = true;
  for (const CacheFile& file : inspection.files()) {
    const Findings findings = examine(file, inspection);
    is_sound = is_sound && findings.faults.empty();
    files.push_back({{"cache", file.path.string()}, {"faults", findings.faults}, {"notes", findings.notes}});
    if (!options.json) print_findings(file, findings);
  }
  if (options.json) {
    print_json({{"ok", is_sound && !inspection.lacks_site_cache()}, {"files", files}});
  } else if (!is_sound) {
    print_line(
        "`kiln cache prune` repairs the file that KILN_CACHE names. If it cannot tell that one for kiln's, "
        "move it away.");
  } else if (files.empty()) {
    print_line("There is no cache yet.");
  }
  return is_sound && !inspection.lacks_site_cache() ? 0 : 1;
}

}  // namespace kiln::cli
