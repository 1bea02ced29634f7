// compile_commands.json.
#include "RawCommand.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Text.h"

namespace kreach {
namespace {

constexpr size_t MaxDatabaseSize = 256 * MiB, MaxEntryKeys = 64;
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
  std::string Text = readText(Path, MaxDatabaseSize);
  if (!trim(Text).starts_with('[') &&
      !parseJson(Text, Path.native()).is_array())
    throw InputError("{} is not a list of compile commands; {}", Path.string(),
                     Regenerate);
  // Entry by entry, since the whole takes several times the memory of its text.
  std::vector<RawCommand> Commands;
  size_t Count = 0, Keys = 0;
  auto Take = [&](int Depth, Json::parse_event_t Event, Json &Entry) {
    using enum Json::parse_event_t;
    if (size_t(Depth) > MaxJsonDepth || (Event == key && ++Keys > MaxEntryKeys))
      throw InputError("{}: entry {} is too deep or has too many keys; {}",
                       Path.string(), Count + 1, Regenerate);
    if (Depth != 1 || Event == object_start || Event == array_start)
      return true;
    ++Count;
    Keys = 0;
    std::optional<RawCommand> Command = readEntry(Entry, Path.parent_path());
    if (!Command)
      throw InputError("{}: entry {} needs \"directory\", \"file\", and "
                       "\"command\" or \"arguments\"; {}",
                       Path.string(), Count, Regenerate);
    fs::path Extension = Command->Source.extension();
    if (Extension == ".c" || Extension == ".rs")
      Commands.push_back(std::move(*Command));
    return false;
  };
  try {
    Json Emptied = Json::parse(Text, Take);
  } catch (const Json::exception &Error) {
    throw InputError("{} is not valid JSON: {}; {}", Path.string(),
                     std::string_view(Error.what()).substr(0, 200), Regenerate);
  }
  if (Commands.empty())
    throw InputError("{} lists no C file; {}", Path.string(), Regenerate);
  return Commands;
}

} // namespace kreach
