// The little of SQLite that the history needs. Values are always bound.
#pragma once

#include "kreach/Support/Files.h"
#include <map>
#include <memory>
#include <variant>

struct sqlite3;
struct sqlite3_stmt;

namespace kreach {

class Database;

/// The rows of a query, read column after column.
class Cursor {
public:
  Cursor(Database &Owner, sqlite3_stmt *Statement)
      : Owner(Owner), Statement(Statement) {}
  Cursor(const Cursor &) = delete;
  Cursor &operator=(const Cursor &) = delete;
  ~Cursor();

  bool next();
  std::string text();
  /// A text that is shown as one line (singleLine).
  std::string line();
  int64_t number();

private:
  Database &Owner;
  sqlite3_stmt *Statement;
  int Column = 0;
};

class Database {
public:
  using Value = std::variant<std::string_view, int64_t>;
  using Values = std::initializer_list<Value>;

  /// Errors here and below are InputError if the file is at fault, else
  /// Failure.
  Database(const fs::path &Path, bool MayCreate);
  Database(const Database &) = delete;
  Database &operator=(const Database &) = delete;
  ~Database();

  /// Several statements without values.
  void script(const char *Sql);
  /// Returns the number of rows changed. \p Sql must outlive the database.
  size_t run(const char *Sql, Values Bound = {});
  /// One query can be open only once at a time.
  Cursor query(const char *Sql, Values Bound = {});
  /// The first column of the first row; empty if there is none.
  std::string value(const char *Sql, Values Bound = {});

  const fs::path &path() const { return Path; }
  [[noreturn]] void fail() const;

private:
  struct Closer {
    void operator()(sqlite3 *Handle) const;
  };
  fs::path Path;
  std::unique_ptr<sqlite3, Closer> Handle;
  std::map<const char *, sqlite3_stmt *> Prepared;
};

} // namespace kreach
