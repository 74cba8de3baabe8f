#include "tuner/cli/cache/each_file.hpp"

#include <nlohmann/json.hpp>

#include "tuner/cli/output.hpp"

namespace kiln::cli {

using nlohmann::ordered_json;

void print_each_file(const Options& options, Inspection& inspection,
                     const std::function<void(const cache::Store&, ordered_json&)>& describe) {
  const auto section = [&](const cache::Store& store, const std::string& title) {
    if (!options.json) print_line(title);
    ordered_json object{{"cache", store.file().string()}};
    describe(store, object);
    return object;
  };
  const CacheFile own{inspection.settings().cache, CacheFile::Layer::user};
  ordered_json all;
  if (!std::ranges::contains(inspection.files(), CacheFile::Layer::user, &CacheFile::layer))
    all = section(cache::Store::empty(own.path),
                  own.path.empty() ? "Cache: off" : title_of(own) + " (not created yet)");
  ordered_json others{{"hosts", ordered_json::array()}, {"site", ordered_json::array()}};
  for (const CacheFile& file : inspection.files()) {
    if (file.layer == CacheFile::Layer::user) {
      all = section(file.open(), title_of(file));
      continue;
    }
    if (!options.json) print_line("");
    others[file.layer == CacheFile::Layer::host ? "hosts" : "site"].push_back(
        section(file.open(), title_of(file)));
  }
  all.update(others);
  if (options.json) print_json(all);
}

ordered_json to_json(const std::vector<cache::CodeSummary>& code) {
  ordered_json list = ordered_json::array();
  for (const auto& [target, compiler, objects, bytes] : code)
    list.push_back({{"target", target}, {"compiler", compiler}, {"objects", objects}, {"bytes", bytes}});
  return list;
}

void print_code(const std::vector<cache::CodeSummary>& code) {
  if (code.empty()) return;
  Table table{{"target", "code objects", "bytes", "compiler"}};
  for (const auto& [target, compiler, objects, bytes] : code)
    table.push_back({target, std::to_string(objects), std::to_string(bytes), compiler});
  print_line("");
  print_table(table);
}

}  // namespace kiln::cli
