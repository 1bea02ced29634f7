#include "Sqlite.h"
#include "Records.h"
#include "kreach/Support/Error.h"
#include <sqlite3.h>

namespace kreach {

Cursor::~Cursor() { sqlite3_reset(Statement); }

bool Cursor::next() {
  Column = 0;
  int State = sqlite3_step(Statement);
  if (State != SQLITE_ROW && State != SQLITE_DONE)
    Owner.fail();
  return State == SQLITE_ROW;
}

std::string Cursor::text() {
  const unsigned char *Text = sqlite3_column_text(Statement, Column);
  return {Text, Text + sqlite3_column_bytes(Statement, Column++)};
}

std::string Cursor::line() { return singleLine(text()); }

int64_t Cursor::number() { return sqlite3_column_int64(Statement, Column++); }

void Database::Closer::operator()(sqlite3 *Handle) const {
  sqlite3_close(Handle);
}

Database::Database(const fs::path &Path, bool MayCreate) : Path(Path) {
  constexpr int LockWaitMilliseconds = 30'000;
  sqlite3 *Opened = nullptr;
  // An absolute path cannot be taken for ":memory:" or a "file:" URI. Even a
  // reader may have to write, to roll back after an interrupted import.
  int State = sqlite3_open_v2(
      fs::absolute(Path).c_str(), &Opened,
      SQLITE_OPEN_READWRITE | (MayCreate ? SQLITE_OPEN_CREATE : 0), nullptr);
  Handle.reset(Opened);
  if (State != SQLITE_OK)
    fail();
  sqlite3_busy_timeout(Opened, LockWaitMilliseconds);
}

Database::~Database() {
  for (auto [Sql, Statement] : Prepared)
    sqlite3_finalize(Statement);
}

void Database::fail() const {
  const char *Why = sqlite3_errmsg(Handle.get());
  switch (sqlite3_errcode(Handle.get())) {
  case SQLITE_NOTADB:
  case SQLITE_CANTOPEN:
    throw InputError("cannot use {} as a history: {}; name another file with "
                     "--history",
                     Path.string(), Why);
  case SQLITE_CORRUPT:
    throw InputError("the history {} is damaged; restore it, or import into a "
                     "new file",
                     Path.string());
  case SQLITE_BUSY:
    throw Failure("another kreach is writing {}; try again when it is done",
                  Path.string());
  case SQLITE_FULL:
  case SQLITE_IOERR:
    throw Failure("the history {} stays as it was: {}; free some space and run "
                  "the command again",
                  Path.string(), Why);
  case SQLITE_READONLY:
    throw Failure("cannot write the history {}: it or its directory is "
                  "read-only; name another file with --history",
                  Path.string());
  default:
    throw Failure("the history {}: {}", Path.string(), Why);
  }
}

void Database::script(const char *Sql) {
  if (sqlite3_exec(Handle.get(), Sql, nullptr, nullptr, nullptr) != SQLITE_OK)
    fail();
}

Cursor Database::query(const char *Sql, Values Bound) {
  sqlite3_stmt *&Statement = Prepared[Sql];
  if (!Statement && sqlite3_prepare_v2(Handle.get(), Sql, -1, &Statement,
                                       nullptr) != SQLITE_OK)
    fail();
  int Position = 0;
  for (const Value &Each : Bound) {
    const auto *Text = std::get_if<std::string_view>(&Each);
    ++Position;
    if (Text ? sqlite3_bind_text64(Statement, Position,
                                   Text->empty() ? "" : Text->data(),
                                   Text->size(), SQLITE_TRANSIENT, SQLITE_UTF8)
             : sqlite3_bind_int64(Statement, Position, std::get<int64_t>(Each)))
      fail();
  }
  return {*this, Statement};
}

size_t Database::run(const char *Sql, Values Bound) {
  query(Sql, Bound).next();
  return sqlite3_changes(Handle.get());
}

std::string Database::value(const char *Sql, Values Bound) {
  Cursor Row = query(Sql, Bound);
  return Row.next() ? Row.text() : "";
}

} // namespace kreach
