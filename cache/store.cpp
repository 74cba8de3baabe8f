#include "cache/store.hpp"

#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/Statement.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <mutex>
#include <system_error>

#include "cache/digest.hpp"
#include "cache/schema.hpp"
#include "cache/write_transaction.hpp"

namespace kiln::cache {
namespace {

namespace fs = std::filesystem;

constexpr const char* of_subject =
    " WHERE architecture = ? AND compute_units = ? AND operation = ? AND problem = ?";

void create_private_folders(const fs::path& folder) {
  if (fs::exists(folder)) return;
  create_private_folders(folder.parent_path());
  if (mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST)
    throw std::system_error(errno, std::generic_category(), "cannot create " + folder.string());
}

/// The cache holds executable code, and SQLite would give a new file wider permissions.
void create_private_file(const fs::path& file) {
  // Closing a descriptor drops all of this process's locks on the file, so no thread may open it before then.
  static std::mutex creating;
  const std::scoped_lock lock(creating);
  if (fs::exists(file)) return;
  create_private_folders(file.parent_path());
  const int descriptor = open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (descriptor >= 0) {
    close(descriptor);
  } else if (errno != EEXIST) {
    throw std::system_error(errno, std::generic_category(), "cannot create it");
  }
}

/// The key is included, so that sound bytes under another key fail too.
std::string checksum(const Code& code) { return digest({code.key, code.bytes}); }

std::pair<bool, std::int64_t> precedence(const Winner& winner) {
  return {!winner.on_look_alike, winner.tuned_at};
}

void bind_next(SQLite::Statement& statement, int& index, const auto& value) {
  statement.bind(++index, value);
}

void bind_next(SQLite::Statement& statement, int& index, const std::optional<double>& value) {
  ++index;
  if (value) statement.bind(index, *value);
}

void bind_next(SQLite::Statement& statement, int& index, const Subject& subject) {
  bind_next(statement, index, subject.architecture);
  bind_next(statement, index, subject.compute_units);
  bind_next(statement, index, subject.operation);
  bind_next(statement, index, subject.problem);
}

SQLite::Statement prepare(SQLite::Database& database, const std::string& query, const auto&... values) {
  SQLite::Statement statement(database, query);
  [[maybe_unused]] int index = 0;
  (bind_next(statement, index, values), ...);
  return statement;
}

/// Reads a row's columns from left to right, as a braced list evaluates them.
class Row {
 public:
  explicit Row(SQLite::Statement& statement) : statement_(statement) {}

  void read(Subject& subject) { subject = {text(), next(), text(), text()}; }
  void read(Sighting& sighting) { sighting = {subject(), text(), flag()}; }
  void read(CodeSummary& summary) { summary = {text(), text(), next(), next()}; }
  void read(Winner& winner) {
    winner = {subject(), text(), text(), text(), text(), next(), next(), next(), next(), flag()};
  }
  void read(Measurement& measurement) {
    measurement = {subject(), text(), text(), text(), text(), text(), optional_real()};
  }
  void read(std::optional<Code>& intact) {
    Code code{text(), text(), text(), text(), {next(), next(), next()}, {}};
    const std::string stored_checksum = text();
    code.bytes = text();
    if (checksum(code) == stored_checksum) intact = std::move(code);
  }

 private:
  SQLite::Column next() { return statement_.getColumn(index_++); }
  std::string text() { return next().getString(); }
  bool flag() { return next().getInt() != 0; }
  std::optional<double> optional_real() {
    const SQLite::Column column = next();
    return column.isNull() ? std::nullopt : std::optional(column.getDouble());
  }
  Subject subject() {
    Subject result;
    read(result);
    return result;
  }

  SQLite::Statement& statement_;
  int index_ = 0;
};

}  // namespace

StoreError::StoreError(const fs::path& file, std::string_view cause)
    : std::runtime_error(fmt::format("cannot use the cache {}: {}", file.string(), cause)) {}

template <class Action>
auto Store::guarded(Action action) const {
  try {
    return action();
  } catch (const StoreError&) {
    throw;
  } catch (const std::runtime_error& error) {
    throw StoreError(file_, error.what());
  }
}

template <class Record, class Visit, class... Values>
void Store::for_each(const std::string& query, Visit visit, const Values&... values) const {
  guarded([&] {
    SQLite::Statement statement = prepare(*database_, query, values...);
    while (statement.executeStep()) {
      Record record;
      Row(statement).read(record);
      visit(std::move(record));
    }
  });
}

template <class Record, class... Values>
std::vector<Record> Store::select(const std::string& query, const Values&... values) const {
  std::vector<Record> records;
  for_each<Record>(query, [&](Record record) { records.push_back(std::move(record)); }, values...);
  return records;
}

template <class Record>
std::optional<Record> Store::find(const char* table, const Subject& subject) const {
  std::vector<Record> found = select<Record>(fmt::format("SELECT * FROM {}{}", table, of_subject), subject);
  if (found.empty()) return std::nullopt;
  return std::move(found.front());
}

template <class... Values>
void Store::execute(const std::string& query, const Values&... values) {
  guarded([&] { prepare(*database_, query, values...).exec(); });
}

template <class... Values>
void Store::insert(const char* into, const Subject& subject, const Values&... values) {
  std::string query = fmt::format("{} VALUES (?, ?, ?, ?", into);
  for (std::size_t i = 0; i < sizeof...(values); ++i) query += ", ?";
  execute(query + ")", subject, values...);
}

Store::Store(fs::path file, Access access, std::chrono::milliseconds patience) : file_(std::move(file)) {
  guarded([&] {
    // An absolute path cannot be taken for ":memory:" or a URI.
    const fs::path path = fs::absolute(file_);
    if (access == Access::write) create_private_file(path);
    if (!fs::is_regular_file(path))
      throw std::runtime_error(fs::exists(path) ? "it is not a file" : "no such file");
    // Readers ask for write access too, to roll back what a killed writer left. SQLite settles for less.
    database_ = std::make_unique<SQLite::Database>(path.string(), SQLite::OPEN_READWRITE,
                                                   static_cast<int>(patience.count()));
    if (!is_blank(*database_)) return;
    if (access == Access::read)
      database_ = std::make_unique<SQLite::Database>(":memory:", SQLite::OPEN_READWRITE);
    create_schema(*database_);
  });
}

Store::Store(Store&&) noexcept = default;
Store::~Store() = default;

void Store::put(const Winner& winner) {
  insert("REPLACE INTO winners", winner.subject, winner.device_name, winner.config, winner.input,
         winner.build, winner.time_us, winner.default_time_us, winner.noise, winner.tuned_at,
         int{winner.on_look_alike});
}

void Store::put(const Measurement& measurement) {
  insert("REPLACE INTO measurements", measurement.subject, measurement.input, measurement.config,
         measurement.build, measurement.outcome, measurement.reason, measurement.time_us);
}

void Store::put(const Sighting& sighting) {
  insert("INSERT OR IGNORE INTO seen", sighting.subject, sighting.sample, int{sighting.is_slow_to_tune});
}

void Store::mark_slow_to_tune(const Subject& subject) {
  execute(std::string("UPDATE seen SET is_slow_to_tune = 1") + of_subject, subject);
}

void Store::erase_times(const Subject& subject, const std::string& input) {
  execute(fmt::format("DELETE FROM measurements{} AND input = ? AND time_us NOT NULL", of_subject), subject,
          input);
}

void Store::put(const Code& code) {
  guarded([&] {
    SQLite::Statement statement =
        prepare(*database_, "REPLACE INTO code VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", code.key, code.compiler,
                code.target, code.entry, code.resources.registers, code.resources.shared_bytes,
                code.resources.scratch_bytes, checksum(code));
    statement.bindNoCopy(9, static_cast<const void*>(code.bytes.data()), static_cast<int>(code.bytes.size()));
    statement.exec();
  });
}

std::optional<Winner> Store::winner(const Subject& subject) const { return find<Winner>("winners", subject); }

std::vector<Winner> Store::winners() const {
  return select<Winner>("SELECT * FROM winners ORDER BY architecture, compute_units, operation, tuned_at");
}

std::vector<Winner> Store::winners(const std::string& operation, const std::string& architecture) const {
  return select<Winner>("SELECT * FROM winners WHERE operation = ? AND architecture = ?", operation,
                        architecture);
}

std::vector<Measurement> Store::measurements(const Subject& subject) const {
  return select<Measurement>(std::string("SELECT * FROM measurements") + of_subject, subject);
}

std::vector<Subject> Store::measured_subjects(const std::string& operation) const {
  return select<Subject>(
      "SELECT DISTINCT architecture, compute_units, operation, problem FROM measurements WHERE operation = ?",
      operation);
}

std::optional<Sighting> Store::sighting(const Subject& subject) const {
  return find<Sighting>("seen", subject);
}

std::vector<Sighting> Store::sightings() const {
  return select<Sighting>("SELECT * FROM seen ORDER BY rowid");
}

std::optional<Code> Store::code(const std::string& key, const std::optional<std::string>& compiler) const {
  for (std::optional<Code>& found : select<std::optional<Code>>("SELECT * FROM code WHERE key = ?", key))
    if (found && (!compiler || found->compiler == *compiler)) return std::move(found);
  return std::nullopt;
}

std::vector<CodeSummary> Store::code_summary() const {
  return select<CodeSummary>("SELECT target, compiler, count(*), sum(length(bytes)) FROM code GROUP BY 1, 2");
}

MergeCounts Store::merge(std::span<const Store> sources) {
  MergeCounts counts;
  const auto take_winner = [&](const Winner& offered) {
    const std::optional<Winner> held = winner(offered.subject);
    if (held && precedence(*held) == precedence(offered)) return;
    if (held && precedence(*held) > precedence(offered)) {
      ++counts.winners_superseded;
      return;
    }
    put(offered);
    ++counts.winners_taken;
    if (held) ++counts.winners_replacing;
  };
  const auto take = [&](int& count) {
    return [&](const auto& record) {
      put(record);
      ++count;
    };
  };
  guarded([&] {
    WriteTransaction transaction(*database_);
    for (const Store& source : sources) {
      source.for_each<Winner>("SELECT * FROM winners", take_winner);
      source.for_each<Measurement>("SELECT * FROM measurements", take(counts.measurements));
      source.for_each<Sighting>("SELECT * FROM seen ORDER BY rowid", take(counts.sightings));
      source.for_each<std::optional<Code>>("SELECT * FROM code", [&](const std::optional<Code>& intact) {
        if (intact) take(counts.code_objects)(*intact);
      });
    }
    transaction.commit();
  });
  return counts;
}

}  // namespace kiln::cache
