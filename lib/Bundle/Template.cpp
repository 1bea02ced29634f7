#include "kreach/Bundle/Prompt.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Installation.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <kainjow/mustache.hpp>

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

std::string readTemplate(const fs::path &File) {
  std::string Text = readText(File, TemplateLimit);
  unsigned Sections = 0;
  std::vector<std::string_view> Open;
  for (size_t At = Text.find("{{"); At != std::string::npos;
       At = Text.find("{{", At + 2)) {
    std::string_view Tag = trim(
        std::string_view(Text).substr(At + 2, Text.find("}}", At) - At - 2));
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
               return readTemplate(Row.second);
             }));
  mustache::mustache Template(readTemplate(Main->second));
  Template.set_custom_escape([](const std::string &Text) { return Text; });
  std::string Text = Template.render(Data);
  if (!Template.is_valid())
    throw InputError(
        "the template {}, or one that it includes, is malformed: {}",
        Main->second.string(), Template.error_message());
  return Text;
}

} // namespace kreach
