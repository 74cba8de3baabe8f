#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <span>
#include <stdexcept>
#include <vector>

#include "cache/records.hpp"

namespace SQLite {
class Database;
}

namespace kiln::cache {

/// Names the file and the cause.
class StoreError : public std::runtime_error {
 public:
  StoreError(const std::filesystem::path& file, std::string_view cause);
};

struct CodeSummary {
  std::string target;
  std::string compiler;
  std::int64_t objects = 0;
  std::int64_t bytes = 0;
};

struct MergeCounts {
  int winners_taken = 0;
  /// Of those taken, the ones that took another's place.
  int winners_replacing = 0;
  /// Left out, because the winner already held takes precedence.
  int winners_superseded = 0;
  int measurements = 0;
  int sightings = 0;
  int code_objects = 0;
};

/// One cache file. Every write is a transaction of its own, and every failure a StoreError.
class Store {
 public:
  enum class Access { read, write };

  /// With `write`, creates the file and its folder, private to the user. `patience` bounds each wait for a
  /// lock.
  Store(std::filesystem::path file, Access access,
        std::chrono::milliseconds patience = std::chrono::seconds(30));
  Store(Store&&) noexcept;
  ~Store();

  void put(const Winner& winner);
  void put(const Measurement& measurement);
  void put(const Code& code);
  /// Keeps an earlier sighting of the subject.
  void put(const Sighting& sighting);
  void mark_slow_to_tune(const Subject& subject);
  /// Failures stay.
  void erase_times(const Subject& subject, const std::string& input);

  std::optional<Winner> winner(const Subject& subject) const;
  std::vector<Winner> winners() const;
  std::vector<Winner> winners(const std::string& operation, const std::string& architecture) const;
  std::vector<Measurement> measurements(const Subject& subject) const;
  std::vector<Subject> measured_subjects(const std::string& operation) const;
  std::optional<Sighting> sighting(const Subject& subject) const;
  /// In the order in which they were met.
  std::vector<Sighting> sightings() const;

  /// Without a compiler, any compiler's will do. An object that fails its checksum counts as absent.
  std::optional<Code> code(const std::string& key, const std::optional<std::string>& compiler) const;
  std::vector<CodeSummary> code_summary() const;

  /// Takes in all of the sources or, on any failure, nothing.
  MergeCounts merge(std::span<const Store> sources);

 private:
  template <class Action>
  auto guarded(Action action) const;
  template <class Record, class... Values>
  std::vector<Record> select(const std::string& query, const Values&... values) const;
  template <class Record, class Visit, class... Values>
  void for_each(const std::string& query, Visit visit, const Values&... values) const;
  template <class Record>
  std::optional<Record> find(const char* table, const Subject& subject) const;
  template <class... Values>
  void execute(const std::string& query, const Values&... values);
  template <class... Values>
  void insert(const char* into, const Subject& subject, const Values&... values);

  std::filesystem::path file_;
  std::unique_ptr<SQLite::Database> database_;
};

}  // namespace kiln::cache
