#include "kreach/Rank/Profile.h"
#include "Features.h"
#include "kreach/Support/Browse.h"
#include "kreach/Support/Installation.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <cmath>
#include <llvm/ADT/StringRef.h>

namespace kreach {
namespace {

constexpr size_t ProfileLimit = 4 * MiB, MaxPatterns = 1000;
constexpr unsigned MaxExtends = 8;
constexpr double MaxPoints = 1e6;
constexpr std::string_view ProfileSchema = "kreach.profile/1";

void require(bool Holds, std::string_view Key, std::string_view Wanted) {
  if (!Holds)
    throw InputError("\"{}\" must be {}", Key, Wanted);
}

std::string textAt(const Json &Object, const char *Key) {
  if (!Object.contains(Key) || Object[Key].is_null())
    return {};
  require(Object[Key].is_string(), Key, "a string");
  return Object[Key];
}

/// A number may be quoted. Anything else gives NaN, which lies in no range.
double numberFrom(const Json &Value) {
  if (Value.is_number())
    return Value;
  double Number = 0;
  return Value.is_string() && !llvm::StringRef(Value.get<std::string>())
                                   .trim()
                                   .getAsDouble(Number)
             ? Number
             : NAN;
}

double pointsFrom(const Json &Value, std::string_view Key) {
  double Points = numberFrom(Value);
  require(std::abs(Points) <= MaxPoints, Key,
          "a number between -1000000 and 1000000");
  return Points;
}

unsigned countFrom(const Json &Value, std::string_view Key) {
  double Count = numberFrom(Value);
  require(Count >= 1 && Count <= MaxPoints && Count == std::floor(Count), Key,
          "a whole number from 1 to 1000000");
  return unsigned(Count);
}

/// "./net/" and "net" are one directory; "." is the whole tree.
std::string normalDirectory(const std::string &Given) {
  std::string Path = (fs::path(Given) / "").lexically_normal().string();
  if (Path.starts_with('/') || Path.starts_with("../"))
    throw InputError(
        "the directory \"{}\" must be relative to the kernel's source root",
        Given);
  return Path == "." ? "" : Path.substr(0, Path.find_last_not_of('/') + 1);
}

void readDirectories(const Json &List, Profile &Into) {
  require(List.is_array(), "include_dirs", "a list of directories");
  Into.IncludeDirs.clear();
  for (const Json &Directory : List) {
    require(Directory.is_string(), "include_dirs", "a list of directories");
    Into.IncludeDirs.push_back(normalDirectory(Directory));
  }
  if (std::ranges::count(Into.IncludeDirs, ""))
    Into.IncludeDirs.clear();
}

void readWeights(const Json &Groups, bool IsShipped, Profile &Into) {
  require(Groups.is_object(), "weights", "an object of groups");
  for (const auto &[Group, Names] : Groups.items()) {
    require(Names.is_object(), Group, "an object of names and points");
    for (const auto &[Name, Points] : Names.items()) {
      std::string Key = Group == "path" ? normalDirectory(Name) : Name;
      if (!checkFeatureName(Group, Name) && !IsShipped)
        Into.OwnNames.emplace_back(Group, Key);
      Into.Weights[Group][Key] = pointsFrom(Points, Name);
    }
  }
}

void readPatterns(const Json &List, Profile &Into) {
  require(List.is_array() && List.size() <= MaxPatterns, "patterns",
          "a list of at most 1000 objects");
  for (const Json &Item : List) {
    require(Item.is_object() && Item.contains("pattern") &&
                Item.contains("weight"),
            "patterns",
            R"(a list of objects, each with a "pattern" and a "weight")");
    LinePattern One{textAt(Item, "name"), textAt(Item, "pattern"),
                    textAt(Item, "rationale"),
                    pointsFrom(Item["weight"], "weight")};
    require(!One.Pattern.empty(), "pattern", "a regular expression");
    if (One.Name.empty())
      One.Name = One.Pattern;
    Into.Patterns.push_back(std::move(One));
  }
}

fs::path shippedProfile(std::string_view Name) {
  std::vector<std::string> Known = Profile::names();
  if (std::ranges::find(Known, Name) == Known.end())
    throw InputError("there is no profile \"{}\"; choose one of {}, or give a "
                     "file with --config",
                     Name, join(Known, ", "));
  return profilesDirectory() / fmt::format("{}.json", Name);
}

Profile readProfile(const fs::path &File, unsigned Depth);

Profile profileFrom(const Json &Root, const fs::path &File, unsigned Depth) {
  if (!Root.is_object() ||
      !(Root.contains("schema") || Root.contains("patterns") ||
        Root.contains("include_dirs")))
    throw InputError(
        R"(it needs "schema": "{}", or kernel-harness's "patterns")",
        ProfileSchema);
  bool IsOurs = Root.contains("schema");
  require(!IsOurs || textAt(Root, "schema") == ProfileSchema, "schema",
          ProfileSchema);

  bool IsShipped =
      isSameFile(fs::absolute(File).parent_path(), profilesDirectory());
  Profile Result;
  std::string Base = IsOurs ? textAt(Root, "extends") : "default";
  if (!Base.empty()) {
    require(Depth < MaxExtends, "extends",
            "a chain of at most 8 profiles, with no cycle");
    Result = readProfile(Base.ends_with(".json") ? File.parent_path() / Base
                                                 : shippedProfile(Base),
                         Depth + 1);
  }
  for (const auto &[Key, Value] : Root.items()) {
    if (Key == "include_dirs")
      readDirectories(Value, Result);
    else if (Key == "weights")
      readWeights(Value, IsShipped, Result);
    else if (Key == "patterns")
      readPatterns(Value, Result);
    else if (Key == "max_signals_per_file")
      Result.MaxPatternHits = countFrom(Value, Key);
    else if (Key == "units_per_file")
      Result.UnitsPerFile = countFrom(Value, Key);
    else if (IsOurs && Key != "schema" && Key != "extends" &&
             Key != "description")
      throw InputError("\"{}\" is not a key of a profile", Key);
  }
  return Result;
}

Profile readProfile(const fs::path &File, unsigned Depth) {
  Json Root = readJson(File, ProfileLimit);
  try {
    Profile Result = profileFrom(Root, File, Depth);
    Result.Name = File.stem().string();
    Result.File = File;
    Result.Fingerprint =
        mixHash(Result.Fingerprint, hashBytes(dumpJson(Root, -1)));
    return Result;
  } catch (const InputError &Error) {
    if (Depth > 0)
      throw;
    throw InputError(
        "cannot use the profile {}: {}; docs/ranking.md describes the format",
        File.string(), Error.what());
  }
}

} // namespace

Profile Profile::named(std::string_view Name) {
  return read(shippedProfile(Name));
}

Profile Profile::read(const fs::path &File) { return readProfile(File, 0); }

std::vector<std::string> Profile::names() {
  std::vector<std::string> Names;
  for (const fs::path &Entry : entriesOf(profilesDirectory()))
    if (Entry.extension() == ".json")
      Names.push_back(Entry.stem().string());
  std::ranges::sort(Names);
  return Names;
}

bool Profile::includes(std::string_view Path) const {
  return IncludeDirs.empty() ||
         std::ranges::any_of(IncludeDirs, std::bind_front(isBelow, Path));
}

double Profile::weight(const std::string &Group,
                       const std::string &Feature) const {
  auto Names = Weights.find(Group);
  if (Names == Weights.end())
    return 0;
  auto Points = Names->second.find(Feature);
  return Points == Names->second.end() ? 0 : Points->second;
}

} // namespace kreach
