#include "kreach/Model/KernelModel.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Installation.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/StringRef.h>

namespace kreach {
namespace {

constexpr size_t LargestModelFile = 4 * MiB;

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
          ModelEntry(File, {}).reject(dumpJson(Value) +
                                      " is given twice; join the two");
        return true;
      });
}

ModelEntry readEntry(const std::string &Origin, const Json &Object) {
  ModelEntry Unread(Origin, {});
  if (!Object.is_object())
    Unread.reject("an entry must be an object");
  std::map<std::string, ModelEntry::Value, std::less<>> Values;
  for (const auto &[Key, Value] : Object.items()) {
    if (Value.is_boolean())
      Values[Key] = int64_t(Value.get<bool>());
    else if (Value.is_number_integer())
      Values[Key] = Value.get<int64_t>();
    else if (Value.is_string())
      Values[Key] = std::vector{Value.get<std::string>()};
    else if (Value.is_array() && std::ranges::all_of(Value, &Json::is_string))
      Values[Key] = Value.get<std::vector<std::string>>();
    else
      Unread.reject(fmt::format(
          "\"{}\" must be an integer, a boolean, a string or a list of strings",
          Key));
  }
  return {Origin, std::move(Values)};
}

} // namespace

void ModelEntry::reject(std::string_view Why) const {
  throw InputError("kernel model, {}: {}; see docs/kernel-model.md", Origin,
                   Why);
}

std::vector<std::string> ModelEntry::list(std::string_view Key) const {
  auto Found = Values.find(Key);
  if (Found == Values.end())
    return {};
  if (std::holds_alternative<int64_t>(Found->second))
    reject(fmt::format("\"{}\" must be text", Key));
  return std::get<1>(Found->second);
}

std::string ModelEntry::text(std::string_view Key,
                             std::string_view Default) const {
  if (!has(Key))
    return std::string(Default);
  std::vector<std::string> Texts = list(Key);
  if (Texts.size() != 1)
    reject(fmt::format("\"{}\" must be one string", Key));
  return Texts[0];
}

int64_t ModelEntry::number(std::string_view Key, int64_t Default) const {
  auto Found = Values.find(Key);
  if (Found == Values.end())
    return Default;
  if (!std::holds_alternative<int64_t>(Found->second))
    reject(fmt::format("\"{}\" must be a number or a boolean", Key));
  return std::get<0>(Found->second);
}

size_t ModelEntry::choice(std::string_view Key,
                          std::initializer_list<std::string_view> Choices,
                          size_t Default) const {
  if (!has(Key))
    return Default;
  const auto *Found = std::ranges::find(Choices, text(Key));
  if (Found == Choices.end())
    reject(fmt::format(
        "\"{}\" must be one of {}", Key,
        join(std::vector<std::string>(Choices.begin(), Choices.end()), ", ")));
  return Found - Choices.begin();
}

KernelModel::KernelModel(const std::vector<fs::path> &Extra) {
  for (const fs::path &File : modelFilesAt(profilesDirectory() / "kernel"))
    load(File, /*IsUsers=*/false);
  for (const fs::path &Path : Extra)
    extend(Path);
}

void KernelModel::extend(const fs::path &Path) {
  UserFiles.push_back(Path);
  for (const fs::path &File : modelFilesAt(Path)) {
    UserFiles.push_back(File);
    load(File, /*IsUsers=*/true);
  }
}

/// A vendor may name a kind of its own, but not one that is nearly another.
void KernelModel::rejectMisspeltKind(const ModelEntry &Entry) const {
  std::string Kind = Entry.text("kind");
  if (ShippedKinds.contains(Kind))
    return;
  for (llvm::StringRef Known : ShippedKinds)
    if (Known.edit_distance_insensitive(Kind) <= (Known.size() > 4 ? 2 : 1))
      Entry.reject(fmt::format(R"(there is no kind "{}" (did you mean "{}"?))",
                               Kind, Known.str()));
}

void KernelModel::load(const fs::path &File, bool IsUsers) {
  std::string Text = readText(File, LargestModelFile), Name = File.filename();
  Fingerprint = mixHash(Fingerprint, hashBytes(Text));
  Json Document = parseJson(Text, File.string());
  if (IsUsers)
    refuseRepeatedKeys(Text, Name);
  ModelEntry Whole(Name, {});
  if (!Document.is_object())
    Whole.reject("the file must be an object of sections");
  for (const auto &[Section, Entries] : Document.items()) {
    if (Section == "why")
      continue;
    if (IsUsers && !Sections.contains(Section))
      Whole.reject(fmt::format("there is no section \"{}\"", Section));
    if (!Entries.is_array())
      Whole.reject(fmt::format("\"{}\" must be a list of entries", Section));
    std::vector<ModelEntry> &Joined = Sections[Section];
    for (size_t I = 0; I < Entries.size(); ++I) {
      ModelEntry &Entry = Joined.emplace_back(
          readEntry(fmt::format("{}: {}[{}]", Name, Section, I), Entries[I]));
      Entry.IsUsers = IsUsers;
      if (Entry.has("kind") && IsUsers)
        rejectMisspeltKind(Entry);
      else if (Entry.has("kind"))
        ShippedKinds.insert(Entry.text("kind"));
    }
  }
}

const std::vector<ModelEntry> &
KernelModel::section(std::string_view Name,
                     std::initializer_list<std::string_view> Keys) const {
  static const std::vector<ModelEntry> Empty;
  auto Found = Sections.find(Name);
  if (Found == Sections.end())
    return Empty;
  for (const ModelEntry &Entry : Found->second) {
    std::set<std::string_view> Allowed = {"why"};
    for (std::string_view Key : Keys) {
      bool Required = Key.ends_with('!');
      Key.remove_suffix(Required);
      if (Required && !Entry.has(Key))
        Entry.reject(fmt::format("\"{}\" is missing", Key));
      Allowed.insert(Key);
    }
    for (const auto &[Key, Value] : Entry.Values)
      if (!Allowed.contains(Key))
        Entry.reject(fmt::format("there is no key \"{}\"", Key));
  }
  return Found->second;
}

std::vector<std::string> KernelModel::valuesOf(std::string_view Section,
                                               std::string_view Key) const {
  std::vector<std::string> Values;
  if (auto Found = Sections.find(Section); Found != Sections.end())
    for (const ModelEntry &Entry : Found->second)
      std::ranges::move(Entry.list(Key), std::back_inserter(Values));
  return Values;
}

void KernelModel::noteUnmatched(const ModelEntry &Entry,
                                std::string_view Name) {
  Unmatched[fmt::format("{}: {}", Entry.origin(), Name)] |= Entry.IsUsers;
}

} // namespace kreach
