#include "kreach/Model/KernelModel.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Installation.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/StringRef.h>
#include <set>

namespace kreach {
namespace {

constexpr size_t LargestModelFile = 4 * MiB;

[[noreturn]] void rejectAt(std::string_view Origin, std::string_view Why) {
  throw InputError("kernel model, {}: {}; see docs/kernel-model.md", Origin,
                   Why);
}

std::vector<fs::path> modelFilesAt(const fs::path &Path) {
  if (!fs::is_directory(Path))
    return {Path};
  std::vector<fs::path> Files;
  for (const fs::path &File : fs::directory_iterator(Path))
    if (llvm::StringRef(File.extension().c_str()).equals_insensitive(".json"))
      Files.push_back(File);
  if (Files.empty())
    throw InputError("{} holds no .json file of the kernel model",
                     Path.string());
  std::ranges::sort(Files);
  return Files;
}

/// The parser would keep the last of them, and drop the rest in silence.
void refuseRepeatedKeys(std::string_view Text, const std::string &File) {
  std::vector<std::set<std::string>> Open;
  std::ignore =
      Json::parse(Text, [&](int, Json::parse_event_t Event, Json &Value) {
        if (Event == Json::parse_event_t::object_start)
          Open.emplace_back();
        else if (Event == Json::parse_event_t::object_end)
          Open.pop_back();
        else if (Event == Json::parse_event_t::key && Value != "why" &&
                 !Open.back().insert(Value).second)
          rejectAt(File, dumpJson(Value) + " is given twice; join the two");
        return true;
      });
}

} // namespace

namespace model {

struct Rule::Source {
  std::string Origin;
  bool IsUsers;
  /// The keys that no member has read yet.
  Json Keys;

  std::optional<Json> take(std::string_view Key) {
    std::string Name(Key.substr(0, Key.find('!')));
    if (!Keys.contains(Name) && Key.ends_with('!'))
      rejectAt(Origin, fmt::format("\"{}\" is missing", Name));
    if (!Keys.contains(Name))
      return std::nullopt;
    std::optional<Json> Value(std::in_place, std::move(Keys[Name]));
    Keys.erase(Name);
    return Value;
  }
  [[noreturn]] void expect(std::string_view Key, std::string_view What) const {
    rejectAt(Origin, fmt::format("\"{}\" must be {}",
                                 Key.substr(0, Key.find('!')), What));
  }
};

Rule::Rule(Source &From)
    : Origin(From.Origin), IsUsers(From.IsUsers), From(&From) {}

void Rule::reject(std::string_view Why) const { rejectAt(Origin, Why); }

Names Rule::list(std::string_view Key) {
  std::optional<Json> Value = From->take(Key);
  if (!Value)
    return {};
  if (Value->is_string())
    return {Value->get<std::string>()};
  if (!Value->is_array() || !std::ranges::all_of(*Value, &Json::is_string) ||
      (Value->empty() && Key.ends_with('!')))
    From->expect(Key, "text, or a list of it");
  return Value->get<Names>();
}

std::string Rule::text(std::string_view Key, std::string_view Default) {
  Names Texts = list(Key);
  if (Texts.size() > 1)
    From->expect(Key, "one string");
  return Texts.empty() ? std::string(Default) : Texts[0];
}

std::optional<int64_t> Rule::number(std::string_view Key, int64_t Least,
                                    int64_t Most) {
  std::optional<Json> Value = From->take(Key);
  if (Value && Value->is_boolean())
    Value = int(Value->get<bool>());
  if (Value && (!Value->is_number_integer() || *Value < Least || *Value > Most))
    From->expect(Key, Most == 1
                          ? "true or false"
                          : fmt::format("a number from {} to {}", Least, Most));
  return Value ? std::optional(Value->get<int64_t>()) : std::nullopt;
}

std::optional<size_t> Rule::choose(std::string_view Key, const Names &Choices) {
  std::span Allowed = std::span(Choices).subspan(Choices[0].empty());
  Names Given = list(Key);
  if (Given.empty())
    return std::nullopt;
  if (Given.size() > 1 || !std::ranges::count(Allowed, Given[0]))
    From->expect(Key, "one of " + join(Allowed, ", "));
  return std::ranges::find(Choices, Given[0]) - Choices.begin();
}

} // namespace model

struct KernelModel::Documents {
  /// The entries of each section, and a file that has that section.
  std::map<std::string, std::vector<model::Rule::Source>, std::less<>> Sections;
  std::map<std::string, std::string> FileOf;
  std::set<std::string> ShippedKinds;
  std::vector<std::string> UserFiles;
  uint64_t Fingerprint = 0;
  std::set<std::string, std::less<>> Words;

  explicit Documents(const std::vector<std::string> &Users) : UserFiles(Users) {
    for (const fs::path &File : modelFilesAt(profilesDirectory() / "kernel"))
      load(File, /*IsUsers=*/false);
    for (const std::string &Path : Users)
      for (const fs::path &File : modelFilesAt(Path))
        load(UserFiles.emplace_back(File), /*IsUsers=*/true);
  }

  void load(const fs::path &File, bool IsUsers) {
    std::string Text = readText(File, LargestModelFile), Name = File.filename();
    Fingerprint = mixHash(Fingerprint, hashBytes(Text));
    Json Document = parseJson(Text, File.string());
    refuseRepeatedKeys(Text, Name);
    if (!Document.is_object())
      rejectAt(Name, "the file must be an object of sections");
    Document.erase("why");
    addWords(Document);
    for (const auto &[Section, Entries] : Document.items()) {
      if (!Entries.is_array())
        rejectAt(Name,
                 fmt::format("\"{}\" must be a list of entries", Section));
      FileOf[Section] = Name;
      auto &Joined = Sections[Section];
      for (size_t I = 0; I < Entries.size(); ++I) {
        Joined.push_back(
            {fmt::format("{}: {}[{}]", Name, Section, I), IsUsers, Entries[I]});
        if (!Entries[I].is_object())
          rejectAt(Joined.back().Origin, "an entry must be an object");
        if (const Json &Kind = member(Entries[I], "kind"); Kind.is_string())
          noteKind(Joined.back(), Kind);
      }
    }
  }

  void addWords(const Json &Value) {
    if (Value.is_string())
      Words.insert(Value.get<std::string>());
    else if (Value.is_structured())
      for (const Json &Part : Value)
        addWords(Part);
  }

  /// A vendor may name a kind of its own, but not one that is nearly another.
  void noteKind(const model::Rule::Source &Entry, const std::string &Kind) {
    if (Kind.empty())
      rejectAt(Entry.Origin, "\"kind\" is empty");
    if (!Entry.IsUsers)
      ShippedKinds.insert(Kind);
    if (ShippedKinds.contains(Kind))
      return;
    for (llvm::StringRef Known : ShippedKinds)
      if (Known.edit_distance_insensitive(Kind) <= (Known.size() > 4 ? 2 : 1))
        rejectAt(Entry.Origin,
                 fmt::format(R"(there is no kind "{}" (did you mean "{}"?))",
                             Kind, Known.str()));
  }
};

template <typename Entry>
KernelModel::Section<Entry>::Section(KernelModel *Model,
                                     std::string_view Name) {
  auto Found = Model->Unread->Sections.extract(std::string(Name));
  if (Found.empty())
    return;
  for (model::Rule::Source &From : Found.mapped()) {
    From.Keys.erase("why");
    this->push_back(Entry{model::Rule(From)});
    for (const auto &[Key, Value] : From.Keys.items())
      rejectAt(From.Origin, fmt::format("there is no key \"{}\"", Key));
  }
}

KernelModel::KernelModel(const std::vector<std::string> &Users)
    : Unread(std::make_shared<Documents>(Users)), UserFiles(Unread->UserFiles),
      Fingerprint(Unread->Fingerprint), Words(std::move(Unread->Words)) {
  for (const auto &[Name, Entries] : Unread->Sections)
    rejectAt(Unread->FileOf[Name],
             fmt::format("there is no section \"{}\"", Name));
  Unread.reset();
}

} // namespace kreach
