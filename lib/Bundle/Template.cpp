#include "kreach/Bundle/Prompt.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Installation.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <kainjow/mustache.hpp>
#include <set>

namespace kreach {
namespace {

namespace mustache = kainjow::mustache;

constexpr size_t TemplateLimit = 256 * KiB;
/// These bound the library's recursion.
constexpr unsigned MaxSections = 200, MaxPartials = 200;

/// Null and empty text are false, so that a section can ask for a value.
mustache::data mustacheData(const Json &Value) {
  if (Value.is_object()) {
    mustache::data Object;
    for (const auto &[Key, Member] : Value.items())
      Object.set(Key, mustacheData(Member));
    return Object;
  }
  if (Value.is_array()) {
    mustache::data List(mustache::data::type::list);
    for (const Json &Item : Value)
      List.push_back(mustacheData(Item));
    return List;
  }
  if (Value.is_boolean() || Value.is_null() || Value == "")
    return Value == true;
  return Value.is_string() ? Value.get<std::string>() : Value.dump();
}

std::map<std::string, fs::path> templateFiles(const fs::path &Overrides) {
  std::map<std::string, fs::path> Files;
  for (const fs::path &Directory :
       {profilesDirectory() / "prompts", Overrides}) {
    std::error_code Error;
    if (!Directory.empty())
      for (const fs::path &File : fs::directory_iterator(Directory, Error))
        Files[File.filename().string()] = File;
    if (Error)
      throw InputError("cannot read the templates in {}: {}; give a directory "
                       "with files like those in profiles/prompts",
                       Directory.string(), Error.message());
  }
  return Files;
}

/// What stands between each pair of double braces.
std::vector<std::string_view> tagsIn(std::string_view Text) {
  std::vector<std::string_view> Tags;
  for (size_t At = 0, End = 0; (At = Text.find("{{", At)) != Text.npos;
       At += 2) {
    if (End < At + 2)
      End = Text.find("}}", At + 2);
    Tags.push_back(trim(Text.substr(At + 2, End - At - 2)));
  }
  return Tags;
}

std::string_view nameInTag(std::string_view Tag) {
  return trim(
      Tag.substr(std::min(Tag.find_first_not_of("#^/&{>"), Tag.size())));
}

bool hasKey(const Json &Values, std::string_view Key) {
  return Values.is_structured() &&
         (Values.contains(Key) ||
          std::any_of(Values.begin(), Values.end(),
                      [&](const Json &Part) { return hasKey(Part, Key); }));
}

/// A caller may leave out a value that is empty, so the shipped templates say
/// which others exist.
bool isShippedName(std::string_view Name) {
  for (const auto &[Own, File] : templateFiles({}))
    if (std::string Text = readText(File, TemplateLimit);
        std::ranges::count(tagsIn(Text), Name, nameInTag))
      return true;
  return false;
}

/// Mustache renders a name that it does not know as nothing.
void refuseUnknownNames(const fs::path &File, std::string_view Text,
                        const std::map<std::string, fs::path> &Files,
                        const Json &Values) {
  bool IsShipped = File.parent_path() == profilesDirectory() / "prompts";
  std::set<std::string_view> Seen;
  for (std::string_view Tag : tagsIn(Text)) {
    std::string_view Name = nameInTag(Tag), Key = memberOf(Name);
    if (Tag.starts_with('>')) {
      if (!Files.contains(std::string(Name)))
        throw InputError("the template {} includes \"{}\", and there is no "
                         "template of that name; check its spelling",
                         File.string(), oneLine(Name));
    } else if (!IsShipped && !Tag.starts_with('!') && !Key.empty() &&
               Seen.insert(Key).second && !hasKey(Values, Key) &&
               !isShippedName(Key)) {
      throw InputError("the template {} uses \"{}\", and there is no value of "
                       "that name; check its spelling",
                       File.string(), oneLine(Name));
    }
  }
}

std::string readTemplate(const fs::path &File,
                         const std::map<std::string, fs::path> &Files,
                         const Json &Values) {
  std::string Text = readText(File, TemplateLimit);
  unsigned Sections = 0;
  std::vector<std::string_view> Open;
  for (std::string_view Tag : tagsIn(Text)) {
    char Mark = Tag.empty() ? ' ' : Tag[0];
    if (Mark == '/' && !Open.empty())
      Open.pop_back();
    bool Opens = Mark == '#' || Mark == '^';
    Sections += Opens;
    if (Sections > MaxSections || Mark == '=')
      throw InputError("the template {} has over {} sections, or changes its "
                       "delimiters; simplify it",
                       File.string(), MaxSections);
    if (!Opens)
      continue;
    // A list within itself multiplies the work at each level.
    std::string_view Name = trim(Tag.substr(1));
    if (Mark == '#' && std::ranges::count(Open, Name))
      throw InputError("the template {} opens the section {} within itself; "
                       "remove the inner one",
                       File.string(), Name);
    Open.push_back(Name);
  }
  refuseUnknownNames(File, Text, Files, Values);
  return Text;
}

} // namespace

std::string renderTemplate(std::string_view Name, const Json &Values,
                           const fs::path &Overrides) {
  std::map<std::string, fs::path> Files = templateFiles(Overrides);
  auto Main = Files.find(std::string(Name));
  if (Main == Files.end())
    throw InputError("there is no template {} in {}; reinstall kreach", Name,
                     (profilesDirectory() / "prompts").string());

  mustache::data Data = mustacheData(Values);
  unsigned Partials = 0;
  for (const auto &Row : Files)
    Data.set(Row.first, mustache::partial([&] {
               if (++Partials > MaxPartials)
                 throw InputError("the template {} is included over {} times; "
                                  "does it include itself?",
                                  Row.second.string(), MaxPartials);
               return readTemplate(Row.second, Files, Values);
             }));
  mustache::mustache Template(readTemplate(Main->second, Files, Values));
  Template.set_custom_escape([](const std::string &Text) { return Text; });
  std::string Text = Template.render(Data);
  if (!Template.is_valid())
    throw InputError(
        "the template {}, or one that it includes, is malformed: {}",
        Main->second.string(), Template.error_message());
  return Text;
}

} // namespace kreach
