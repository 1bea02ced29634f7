// Reads and checks a profile. SeccompFilter.cpp says what it means.
#include "JsonLines.h"
#include "kreach/Policy/SeccompFilter.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Text.h"

namespace kreach {

class SeccompFilter::Reader {
public:
  Reader(SeccompFilter &Filter, std::string_view Text)
      : Filter(Filter), Whole(parseJson(Text, Filter.File)),
        Lines(linesOfJson(Text)) {}

  void read() {
    if (!Whole.is_object())
      reject("", "a seccomp profile is a JSON object");
    // A container's config.json, or a Kubernetes SeccompProfile.
    bool IsContainer = has("/ociVersion") || has("/linux");
    std::string At = IsContainer    ? "/linux/seccomp"
                     : has("/spec") ? "/spec"
                                    : "";
    if (IsContainer ? !has(At) : Whole.empty())
      return;
    checkKeys(At, {"defaultAction", "defaultErrno", "defaultErrnoRet",
                   "architectures", "archMap", "flags", "listenerPath",
                   "listenerMetadata", "syscalls", "comment"});
    if (!has(At + "/defaultAction") && items(At + "/syscalls").empty())
      return;
    Filter.IsOn = true;
    Filter.AllowsByDefault = allows(At + "/defaultAction");
    Filter.DefaultLine = Lines[At + "/defaultAction"];
    if (has(At + "/archMap") && !items(At + "/architectures").empty())
      reject(At + "/archMap", "give either archMap or architectures");
    Filter.Architectures[""] = architectures(At + "/architectures");
    for (const std::string &Pair : items(At + "/archMap"))
      Filter.Architectures[text(Pair + "/architecture")] =
          architectures(Pair + "/subArchitectures");
    for (const std::string &One : items(At + "/syscalls"))
      readRule(One);
  }

private:
  [[noreturn]] void reject(std::string At, std::string_view Why) {
    while (!Lines.contains(At) && !At.empty())
      At.resize(At.rfind('/'));
    PolicyLine{Filter.File, Lines[At]}.reject(Why);
  }

  static std::string_view keyOf(std::string_view At) {
    return At.substr(At.rfind('/') + 1);
  }
  const Json &value(const std::string &At) const {
    return At.empty() ? Whole : member(Whole, At);
  }
  bool has(const std::string &At) const { return !value(At).is_null(); }

  /// A misspelt key would change what the profile allows.
  void checkKeys(const std::string &At, const std::vector<std::string> &Known) {
    if (!value(At).is_object())
      reject(At, "expected an object here");
    for (const auto &Item : value(At).items())
      if (!std::ranges::count(Known, Item.key()))
        reject(At + '/' + Item.key(),
               fmt::format("\"{:.40}\" is not a key here; the keys are {}",
                           Item.key(), join(Known, ", ")));
  }

  std::vector<std::string> items(const std::string &At) {
    if (has(At) && !value(At).is_array())
      reject(At, fmt::format("{} must be a list", keyOf(At)));
    std::vector<std::string> Pointers;
    while (Pointers.size() < value(At).size())
      Pointers.push_back(fmt::format("{}/{}", At, Pointers.size()));
    return Pointers;
  }

  std::string text(const std::string &At) {
    if (!value(At).is_string())
      reject(At, has(At) ? "expected a string here"
                         : fmt::format("{} is missing", keyOf(At)));
    return value(At);
  }

  std::vector<std::string> texts(const std::string &At) {
    std::vector<std::string> All = items(At);
    for (std::string &One : All)
      One = text(One);
    return All;
  }

  std::vector<std::string> architectures(const std::string &At) {
    for (const std::string &One : items(At))
      if (!matchesGlob("SCMP_ARCH_[A-Z]*", text(One)))
        reject(One, "an architecture is written as in SCMP_ARCH_X86_64");
    return texts(At);
  }

  uint64_t number(const std::string &At) {
    if (has(At) && !value(At).is_number_unsigned())
      reject(At, fmt::format("{} must be a whole number from 0 to 2^64 - 1",
                             keyOf(At)));
    return has(At) ? value(At).get<uint64_t>() : 0;
  }

  size_t choice(const std::string &At, std::string_view Prefix,
                const std::vector<std::string> &Choices) {
    std::string Given = text(At);
    for (const std::string &One : Choices)
      if (Given == std::string(Prefix) + One)
        return &One - Choices.data();
    reject(At, fmt::format("{} is \"{:.40}\"; it must be {} and then one of {}",
                           keyOf(At), Given, Prefix, join(Choices, ", ")));
  }

  /// A tracer or a listener may let the call go on.
  bool allows(const std::string &At) {
    return choice(At, "SCMP_ACT_",
                  {"ALLOW", "LOG", "TRACE", "NOTIFY", "ERRNO", "KILL",
                   "KILL_PROCESS", "KILL_THREAD", "TRAP"}) < 4;
  }

  Scope scope(const std::string &At) {
    if (!has(At))
      return {};
    checkKeys(At, {"caps", "arches", "minKernel"});
    return {texts(At + "/caps"), texts(At + "/arches"),
            has(At + "/minKernel") ? text(At + "/minKernel") : ""};
  }

  void readRule(const std::string &At) {
    checkKeys(At, {"names", "name", "action", "errno", "errnoRet", "args",
                   "comment", "includes", "excludes"});
    Rule Made{allows(At + "/action"),
              {},
              scope(At + "/includes"),
              scope(At + "/excludes"),
              Lines[At]};
    for (const std::string &One : items(At + "/args")) {
      checkKeys(One, {"index", "value", "valueTwo", "op"});
      constexpr unsigned Arguments = 6;
      if (number(One + "/index") >= Arguments)
        reject(One + "/index", "an argument's index is from 0 to 5");
      Made.Arguments.push_back(
          {unsigned(number(One + "/index")),
           Comparison::Operator(
               choice(One + "/op", "SCMP_CMP_",
                      {"EQ", "NE", "LT", "LE", "GT", "GE", "MASKED_EQ"})),
           number(One + "/value"), number(One + "/valueTwo")});
    }
    std::vector<std::string> Names = texts(At + "/names");
    if (has(At + "/name") == !Names.empty())
      reject(At, "a rule needs either a name or a list of names");
    if (Names.empty())
      Names.push_back(text(At + "/name"));
    for (const std::string &Name : Names) {
      if (Name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") !=
          Name.npos)
        reject(At,
               fmt::format(
                   "a runtime ignores \"{:.40}\"; write a syscall's name in "
                   "lower case, with nothing around it",
                   Name));
      Filter.Rules.emplace(Name, Made);
    }
  }

  SeccompFilter &Filter;
  Json Whole;
  std::map<std::string, unsigned> Lines;
};

SeccompFilter::SeccompFilter(std::string_view Text, const std::string &File)
    : File(File) {
  Reader(*this, Text).read();
}

} // namespace kreach
