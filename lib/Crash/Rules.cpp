#include "Rules.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Installation.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/Text.h"

namespace kreach {
namespace {

/// One expression for all the patterns in \p Patterns, however they are
/// grouped.
std::string anyOf(const Json &Patterns) {
  if (!Patterns.is_structured())
    return Patterns.get<std::string>();
  std::vector<std::string> Parts = mapped(Patterns, anyOf);
  // An empty list matches nothing.
  return Parts.empty() ? R"(\b\B)" : "(?:" + join(Parts, "|") + ")";
}

std::string anyLineOf(const Json &Rules, bool OnlyAnchors = false) {
  Json Lines = Json::array();
  for (const Json &Rule : Rules)
    if (!OnlyAnchors || Rule.value("anchor", true))
      Lines.push_back(Rule.at("line"));
  return anyOf(Lines);
}

StackRole roleNamed(const std::string &Name) {
  for (auto Role = StackRole::Crash; Role <= StackRole::Other;
       Role = StackRole(int(Role) + 1))
    if (nameOf(Role) == Name)
      return Role;
  throw Failure("the crash rules name an unknown role, \"{}\"", Name);
}

} // namespace

HeadlineRule::HeadlineRule(const Json &Rule)
    : Line(R"(^\s*(?:)" + anyOf(Rule.at("line")) + ").*"),
      Title(Rule.at("title").get<std::string>()),
      Leads(Rule.value("leads", false)), IsEcho(Rule.value("echo", false)),
      AfterRegisters(Rule.value("after_registers", false)),
      IsAnchor(Rule.value("anchor", true)) {}

CrashRules::CrashRules(const Json &File)
    : AnyHeadline(R"(^\s*)" + anyLineOf(File.at("headlines"))),
      AnyHeading(R"(^\s*)" + anyLineOf(File.at("headings"))),
      Anchor(fmt::format(R"((?:^|\W)({}|{}))",
                         anyLineOf(File.at("headlines"), /*OnlyAnchors=*/true),
                         anyOf(File.at("lines").at("starts")))),
      End(anyOf(File.at("lines").at("ends"))),
      Trace(anyOf(File.at("lines").at("traces"))),
      Place(anyOf(File.at("lines").at("places"))),
      Instruction(anyOf(File.at("lines").at("instructions"))),
      Link(anyOf(File.at("lines").at("links"))),
      Aside(anyOf(File.at("lines").at("asides"))),
      Doubt(anyOf(File.at("lines").at("doubts"))),
      NullAddress(anyOf(File.at("null_addresses"))),
      Boot(anyOf(File.at("boot"))), Fuzzer(anyOf(File.at("fuzzers"))),
      Scan(anyOf(File.at("scans"))),
      TopDirectory("^" + anyOf(File.at("paths").at("top")) + "/"),
      NotInTree(anyOf(File.at("paths").at("not_in_tree"))),
      BlamelessFile(anyOf(File.at("paths").at("blameless"))),
      MachineryFile(anyOf(File.at("machinery").at("files"))),
      MachineryFunction("^_*" + anyOf(File.at("machinery").at("functions")) +
                        "$"),
      Helper("^_*" + anyOf(File.at("helpers")) + "$"),
      Interrupt(anyOf(File.at("stalls").at("interrupts"))),
      Watchdog(anyOf(File.at("stalls").at("watchdogs"))) {
  for (const Json &Rule : File.at("headlines"))
    Headlines.emplace_back(Rule);
  for (const Json &Rule : File.at("headings"))
    Headings.emplace_back(roleNamed(Rule.at("role")),
                          R"(^\s*(?:)" + anyOf(Rule.at("line")) + ")");
  for (const Json &Rule : File.at("types"))
    Types.emplace_back(Rule.at("type").get<std::string>(),
                       anyOf(Rule.at("title")));
  for (const Json &Titles : File.at("gravity"))
    Gravity.emplace_back(anyOf(Titles));
}

const CrashRules &crashRules() {
  static const CrashRules Rules = [] {
    fs::path Path = profilesDirectory() / "crash/rules.json";
    try {
      return CrashRules(readJson(Path, MiB));
    } catch (const std::exception &Error) {
      throw Failure("cannot use {}: {}; reinstall kreach", Path.string(),
                    Error.what());
    }
  }();
  return Rules;
}

} // namespace kreach
