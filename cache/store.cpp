#include "cache/store.hpp"

#include <algorithm>
#include <climits>

#include "cache/connection.hpp"
#include "cache/schema.hpp"

namespace kiln::cache {
namespace {

std::string of_subject(const std::string& start) {
  return start + " WHERE architecture = ? AND compute_units = ? AND operation = ? AND problem = ?";
}

/// One statement serves all that a call asks about winners, since preparing one takes as long as many reads.
std::optional<Choice> first_choice_from(Connection& connection, const Subject& from) {
  return connection.first<Choice>(
      "SELECT compute_units, problem, config FROM winners WHERE architecture = ?1 AND operation = ?3 AND "
      "(compute_units, problem) >= (?2, ?4) ORDER BY compute_units, problem",
      from);
}

}  // namespace

Store::Store(std::unique_ptr<Connection> connection) : connection_(std::move(connection)) {}

Store::Store(const std::filesystem::path& file, Access access, Patience patience)
    : Store(std::make_unique<Connection>(file, access, patience)) {
  const int format = format_of(*connection_);
  if (format == schema_version) return;
  if (access == Access::write) {
    upgrade(*connection_);
  } else if (format > 0) {
    disguise_as_present(*connection_, format);
  } else {
    connection_ = std::move(empty(file).connection_);
  }
}

Store Store::empty(const std::filesystem::path& file) {
  Store store(std::make_unique<Connection>(file));
  upgrade(*store.connection_);
  return store;
}

Store::Store(Store&&) noexcept = default;
Store::~Store() = default;

const std::filesystem::path& Store::file() const { return connection_->file(); }
void Store::set_patience(Patience patience) { connection_->set_patience(patience); }
void Store::transact(const std::function<void()>& change) { connection_->transact(Access::write, change); }
void Store::snapshot(const std::function<void()>& look) const { connection_->transact(Access::read, look); }

void Store::check_writable() {
  connection_->run_script("BEGIN IMMEDIATE; PRAGMA user_version = 0; ROLLBACK");
}

void Store::put(const Winner& winner) {
  connection_->execute("REPLACE INTO winners VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                       winner.subject, winner.device_name, winner.config, winner.input, winner.build,
                       winner.time_us, winner.default_time_us, winner.noise, winner.tuned_at,
                       int{winner.on_look_alike}, winner.request);
}

void Store::put(const Measurement& measurement) {
  connection_->execute("REPLACE INTO measurements VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", measurement.subject,
                       measurement.input, measurement.config, measurement.build, measurement.outcome,
                       measurement.reason, measurement.time_us);
}

void Store::put(const Code& code) {
  transact([&] {
    connection_->execute("REPLACE INTO code VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", code.key, code.compiler,
                         code.target, code.entry, code.resources.registers, code.resources.shared_bytes,
                         code.resources.scratch_bytes, checksum(code), Blob{code.bytes});
    put(CodeUse{code.key, code.compiler, seconds_now()});
  });
}

void Store::put(const CodeUse& use) {
  connection_->execute(
      "INSERT INTO code_use VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET used_at = max(used_at, "
      "excluded.used_at)",
      use.key, use.compiler, use.used_at);
}

void Store::put(const Sighting& sighting) {
  connection_->execute("INSERT OR IGNORE INTO seen VALUES (?, ?, ?, ?, ?, ?)", sighting.subject,
                       sighting.sample, int{sighting.is_slow_to_tune});
}

void Store::put(const KernelFile& file) {
  connection_->execute("REPLACE INTO kernel_files VALUES (?, ?)", file.operation, file.path);
}

void Store::mark_slow_to_tune(const Subject& subject) {
  connection_->execute(of_subject("UPDATE seen SET is_slow_to_tune = 1"), subject);
}

void Store::erase_times(const Subject& subject, const std::string& input) {
  connection_->execute(of_subject("DELETE FROM measurements") + " AND input = ? AND time_us NOT NULL",
                       subject, input);
}

std::optional<Winner> Store::winner(const Subject& subject) const {
  return connection_->first<Winner>(of_subject("SELECT * FROM winners"), subject);
}

std::vector<Winner> Store::winners() const {
  std::vector<Winner> all = connection_->select<Winner>("SELECT * FROM winners");
  std::ranges::sort(all, {}, &Winner::subject);
  return all;
}

std::vector<Winner> Store::winners(const std::string& operation, const std::string& architecture) const {
  return connection_->select<Winner>("SELECT * FROM winners WHERE operation = ? AND architecture = ?",
                                     operation, architecture);
}

std::vector<int> Store::models(const std::string& operation, const std::string& architecture) const {
  // A seek for each, where DISTINCT would read every winner.
  std::vector<int> found;
  for (int least = 0;;) {
    const auto next = first_choice_from(*connection_, {architecture, least, operation, ""});
    if (!next || next->compute_units < least || next->compute_units >= INT_MAX) return found;
    found.push_back(static_cast<int>(next->compute_units));
    least = found.back() + 1;
  }
}

std::optional<std::pair<std::string, std::string>> Store::next_winner(const Subject& from) const {
  std::optional<Choice> next = first_choice_from(*connection_, from);
  if (!next || next->compute_units != from.compute_units) return std::nullopt;
  return std::pair(std::move(next->problem), std::move(next->config));
}

std::vector<Measurement> Store::measurements(const Subject& subject) const {
  return connection_->select<Measurement>(of_subject("SELECT * FROM measurements"), subject);
}

std::vector<Subject> Store::measured_subjects(const std::string& operation) const {
  return connection_->select<Subject>(
      "SELECT DISTINCT architecture, compute_units, operation, problem FROM measurements WHERE operation = ?",
      operation);
}

std::optional<Sighting> Store::sighting(const Subject& subject) const {
  return connection_->first<Sighting>(of_subject("SELECT * FROM seen"), subject);
}

std::vector<Sighting> Store::sightings() const {
  return connection_->select<Sighting>("SELECT * FROM seen ORDER BY rowid");
}

std::vector<KernelFile> Store::kernel_files() const {
  return connection_->select<KernelFile>("SELECT * FROM kernel_files");
}

std::vector<Code> Store::all_code(const std::string& key, const std::optional<std::string>& compiler) const {
  std::vector<Code> all;
  for (CheckedCode& found : connection_->select<CheckedCode>("SELECT * FROM code WHERE key = ?", key))
    if (found.is_intact && (!compiler || found.code.compiler == *compiler))
      all.push_back(std::move(found.code));
  return all;
}

std::optional<Code> Store::code(const std::string& key, const std::optional<std::string>& compiler) const {
  std::vector<Code> all = all_code(key, compiler);
  if (all.empty()) return std::nullopt;
  return std::move(all.front());
}

std::int64_t Store::last_use(const std::string& key, const std::string& compiler) const {
  return connection_
      ->first<std::int64_t>("SELECT used_at FROM code_use WHERE key = ? AND compiler = ?", key, compiler)
      .value_or(0);
}

std::vector<CodeSummary> Store::code_summary() const {
  return connection_->select<CodeSummary>(
      "SELECT target, compiler, count(*), sum(length(bytes)) FROM code GROUP BY 1, 2");
}

std::int64_t seconds_now() { return std::chrono::system_clock::to_time_t(std::chrono::system_clock::now()); }

}  // namespace kiln::cache
