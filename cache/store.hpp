#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "cache/access.hpp"
#include "cache/records.hpp"
#include "cache/store_error.hpp"

namespace kiln::cache {

class Connection;

/// One cache file, for one thread at a time. Every failure is a StoreError.
class Store {
 public:
  static constexpr Patience usual_patience = std::chrono::seconds(30);

  Store(const std::filesystem::path& file, Access access, Patience patience = usual_patience);
  /// Stands in for a file that does not exist, and goes with this object.
  static Store empty(const std::filesystem::path& file);
  Store(Store&&) noexcept;
  ~Store();

  /// For the other files of this folder.
  Connection& connection() const { return *connection_; }
  const std::filesystem::path& file() const;
  void set_patience(Patience patience);

  /// All of the writes in `change`, or none. Outside it, each write is a transaction of its own.
  void transact(const std::function<void()>& change);
  /// The reads in `look` see one moment, and share one lock.
  void snapshot(const std::function<void()>& look) const;

  /// SQLite opens a read-only file for writing without complaint.
  void check_writable();

  void put(const Winner& winner);
  void put(const Measurement& measurement);
  /// It counts as used now.
  void put(const Code& code);
  /// Keeps a later time.
  void put(const CodeUse& use);
  /// Keeps an earlier sighting of the subject.
  void put(const Sighting& sighting);
  void put(const KernelFile& file);
  void mark_slow_to_tune(const Subject& subject);
  /// Failures stay.
  void erase_times(const Subject& subject, const std::string& input);

  std::optional<Winner> winner(const Subject& subject) const;
  /// In the order of their subjects.
  std::vector<Winner> winners() const;
  std::vector<Winner> winners(const std::string& operation, const std::string& architecture) const;
  /// The compute units of the models that have winners, rising.
  std::vector<int> models(const std::string& operation, const std::string& architecture) const;
  /// The first problem with a winner on the model whose text is not before that of `from`, and its config.
  std::optional<std::pair<std::string, std::string>> next_winner(const Subject& from) const;

  std::vector<Measurement> measurements(const Subject& subject) const;
  std::vector<Subject> measured_subjects(const std::string& operation) const;
  std::optional<Sighting> sighting(const Subject& subject) const;
  /// In the order in which they were met.
  std::vector<Sighting> sightings() const;
  std::vector<KernelFile> kernel_files() const;

  /// Without a compiler, any compiler's will do. An object that fails its checksum counts as absent.
  std::vector<Code> all_code(const std::string& key, const std::optional<std::string>& compiler) const;
  /// The first of those.
  std::optional<Code> code(const std::string& key, const std::optional<std::string>& compiler) const;
  /// 0 if never.
  std::int64_t last_use(const std::string& key, const std::string& compiler) const;
  std::vector<CodeSummary> code_summary() const;

 private:
  explicit Store(std::unique_ptr<Connection> connection);

  std::unique_ptr<Connection> connection_;
};

/// As a CodeUse counts time.
std::int64_t seconds_now();

}  // namespace kiln::cache
