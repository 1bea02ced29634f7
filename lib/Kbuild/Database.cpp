// compile_commands.json.
#include "RawCommand.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Json.h"

namespace kreach {
namespace {

constexpr size_t MaxDatabaseSize = 256 * MiB;
constexpr std::string_view Regenerate =
    "make it again with scripts/clang-tools/gen_compile_commands.py, or delete "
    "it and kreach will work out the commands";

std::optional<RawCommand> readEntry(const Json &Entry, const fs::path &Base) {
  auto HasText = [&](const char *Key) {
    return Entry.contains(Key) && Entry[Key].is_string();
  };
  if (!HasText("directory") || !HasText("file"))
    return std::nullopt;
  RawCommand Command;
  Command.Directory = Base / Entry["directory"].get<std::string>();
  Command.Source = Command.Directory / Entry["file"].get<std::string>();
  if (Entry.contains("arguments") && Entry["arguments"].is_array()) {
    for (const Json &Word : Entry["arguments"]) {
      if (!Word.is_string())
        return std::nullopt;
      Command.Words.push_back(Word.get<std::string>());
    }
  } else if (HasText("command")) {
    Command.Words = splitShellWords(Entry["command"].get<std::string>());
  }
  if (Command.Words.empty())
    return std::nullopt;
  return Command;
}

} // namespace

std::vector<RawCommand> readDatabase(const fs::path &Path) {
  Json Entries = readJson(Path, MaxDatabaseSize);
  if (!Entries.is_array())
    throw InputError("{} is not a list of compile commands; {}", Path.string(),
                     Regenerate);
  std::vector<RawCommand> Commands;
  for (size_t I = 0; I < Entries.size(); ++I) {
    std::optional<RawCommand> Command =
        readEntry(Entries[I], Path.parent_path());
    if (!Command)
      throw InputError("{}: entry {} needs \"directory\", \"file\", and "
                       "\"command\" or \"arguments\"; {}",
                       Path.string(), I + 1, Regenerate);
    Entries[I] = nullptr; // A large database is not held twice.
    fs::path Extension = Command->Source.extension();
    if (Extension == ".c" || Extension == ".rs")
      Commands.push_back(std::move(*Command));
  }
  if (Commands.empty())
    throw InputError("{} lists no C file; {}", Path.string(), Regenerate);
  return Commands;
}

} // namespace kreach
