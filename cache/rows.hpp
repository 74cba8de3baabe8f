// Records to the columns of their tables, and back.
#pragma once

#include <span>
#include <variant>

#include "cache/digest.hpp"
#include "cache/records.hpp"
#include "cache/sqlite.hpp"

namespace kiln::cache {

/// The key is included, so that sound bytes under another key fail too.
inline std::string checksum(const Code& code) { return digest({code.key, code.bytes}); }

struct CheckedCode {
  Code code;
  bool is_intact = false;
};

/// What a call needs of a winner.
struct Choice {
  std::int64_t compute_units = 0;
  std::string problem;
  std::string config;
};

struct Blob {
  const std::string& bytes;
};

struct RawBlob {
  std::string bytes;
};

/// Whatever a column may hold.
using RawValue = std::variant<std::monostate, std::int64_t, double, std::string, RawBlob>;

/// Binds a statement's parameters from left to right. The values must outlive its run.
class Parameters {
 public:
  explicit Parameters(SQLite::Statement& statement) : statement_(statement) {}

  void add_all(const auto&... values) { (add(values), ...); }

 private:
  void add(const auto& number) { statement_.bind(++index_, number); }
  void add(const std::string& text) { statement_.bindNoCopy(++index_, text); }
  void add(const Blob& blob) {
    statement_.bindNoCopy(++index_, static_cast<const void*>(blob.bytes.data()),
                          static_cast<int>(blob.bytes.size()));
  }
  void add(const RawBlob& blob) { add(Blob{blob.bytes}); }
  void add(std::monostate /*null*/) { statement_.bind(++index_); }
  void add(const std::optional<double>& value) { value ? add(*value) : add(std::monostate()); }
  void add(std::span<const RawValue> values) {
    for (const RawValue& value : values) std::visit([this](const auto& held) { add(held); }, value);
  }
  void add(const Subject& subject) {
    add_all(subject.architecture, subject.compute_units, subject.operation, subject.problem);
  }

  SQLite::Statement& statement_;
  int index_ = 0;
};

/// Reads a row's columns from left to right, as a braced list evaluates them.
class Row {
 public:
  explicit Row(SQLite::Statement& statement) : statement_(statement) {}

  void read(std::int64_t& number) { number = next(); }
  void read(std::string& value) { value = text(); }
  void read(Choice& choice) { choice = {next(), text(), text()}; }
  void read(Subject& subject) { subject = {text(), next(), text(), text()}; }
  void read(Sighting& sighting) { sighting = {subject(), text(), flag()}; }
  void read(KernelFile& file) { file = {text(), text()}; }
  void read(CodeUse& use) { use = {text(), text(), next()}; }
  void read(CodeSummary& summary) { summary = {text(), text(), next(), next()}; }
  void read(Winner& winner) {
    winner = {subject(), text(), text(), text(), text(), next(), next(), next(), next(), flag(), text()};
  }
  void read(Measurement& measurement) {
    measurement = {subject(), text(), text(), text(), text(), text(), optional_real()};
  }
  void read(CheckedCode& checked) {
    checked.code = {text(), text(), text(), text(), {next(), next(), next()}, {}};
    const std::string stored_checksum = text();
    checked.code.bytes = text();
    checked.is_intact = checksum(checked.code) == stored_checksum;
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

}  // namespace kiln::cache
