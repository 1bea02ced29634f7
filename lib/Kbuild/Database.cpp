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
  // Warnings are half of a kernel's flags, and mean nothing to kreach.
  std::erase_if(Command.Words, [](const std::string &Word) {
    return Word.starts_with("-W") && !Word.starts_with("-Wp,");
  });
  Command.Words.shrink_to_fit();
  if (Command.Words.empty())
    return std::nullopt;
  return Command;
}

} // namespace

std::vector<RawCommand> readDatabase(const fs::path &Path) {
  std::vector<RawCommand> Commands;
  size_t Count = 0;
  Json Rest = readJson(Path, MaxDatabaseSize, "", [&](const Json &Entry) {
    ++Count;
    std::optional<RawCommand> Command = readEntry(Entry, Path.parent_path());
    if (!Command)
      throw InputError("{}: entry {} needs \"directory\", \"file\", and "
                       "\"command\" or \"arguments\"; {}",
                       Path.string(), Count, Regenerate);
    fs::path Extension = Command->Source.extension();
    if (Extension == ".c" || Extension == ".rs")
      Commands.push_back(std::move(*Command));
  });
  if (!Rest.is_array())
    throw InputError("{} is not a list of compile commands; {}", Path.string(),
                     Regenerate);
  if (Commands.empty())
    throw InputError("{} lists no C file; {}", Path.string(), Regenerate);
  return Commands;
}

} // namespace kreach
