#include "TinyKernel.h"
#include "kreach/Coverage/FuzzerCoverage.h"
#include "kreach/Runner/Toolbox.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Installation.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Text.h"

namespace kreach::test {
namespace {

const std::string Dashboard = R"({
	"repo": "r", "commit": "c", "file_path": "net/a.c",
	"functions": [
		{"func_name": "ran", "blocks": [{"from_line": 1}, {"hit_count": 3}]},
		{"func_name": "idle", "blocks": [{"from_line": 2}]}
	]
}
{
	"file_path": "net/a.c",
	"functions": [{"func_name": "admin", "blocks": [{"from_line": 3}]}]
}
)";

const std::string Manager =
    R"({"file_path":"/build/linux/net/a.c","func_name":"ran","hit_count":0,"pc":18446744071578845184}
{"file_path":"/build/linux/net/a.c","func_name":"ran.isra.0","hit_count":1}
{"file_path":"/build/linux/net/a.c","func_name":"idle","hit_count":0}
{"file_path":"/build/linux/net/a.c","func_name":"admin","hit_count":0}
)";

const std::string Table = "Module,Filename,Function,Covered PCs,Total PCs\n"
                          ",net/a.c,ran,2,4\n,./net/a.c,idle,0,4\n"
                          ",net/a.c,admin,0,1\n";

const TinyKernel &fuzzedKernel() {
  static const TinyKernel Kernel(
      {{"net/a.c",
        "int capable(int), other(void);\n"
        "int ran(void) { return 1; }\nint idle(void) { return 2; }\n"
        "int admin(void) { return 3; }\n"
        "long __x64_sys_go(void) { return ran() + idle() + other() + "
        "(capable(21) ? admin() : 0); }\n"},
       {"net/b.c", "int other(void) { return 4; }\n"}});
  if (!fs::exists(Kernel.root() / ".kreach"))
    Kernel.index();
  return Kernel;
}

ProcessResult runWithCoverage(const std::string &Text,
                              std::vector<std::string> Arguments) {
  Arguments.insert(Arguments.end(), {"--coverage", "-"});
  return fuzzedKernel().run(Arguments, {.Input = Text});
}

Json askWithCoverage(const std::string &Text,
                     std::vector<std::string> Arguments) {
  Arguments.emplace_back("--json");
  ProcessResult Run = runWithCoverage(Text, Arguments);
  INFO(Run.Err);
  REQUIRE(Run.succeeded());
  Json Answer = parseJson(Run.Out, "the answer");
  CHECK(schemaViolation(
            readJson(profilesDirectory() / "schemas" / (Arguments[0] + ".json"),
                     MiB),
            Answer) == "");
  return Answer;
}

TEST_CASE(
    "each export says whether a function was fuzzed, however it is saved") {
  for (const std::string &Text : {Dashboard, Manager, Table}) {
    std::string Windows = "\xEF\xBB\xBF";
    for (std::string_view Line : splitLines(Text))
      Windows.append(Line) += "\r\n";
    for (const std::string &Saved : {Text, Windows})
      for (auto [Function, State] : {std::pair("ran", "fuzzed"),
                                     {"idle", "never"},
                                     {"other", "absent"},
                                     {"__x64_sys_go", "unknown"}})
        CHECK(askWithCoverage(Saved, {"reach", Function})["coverage"] == State);
  }
  CHECK_THAT(runWithCoverage(Table, {"reach", "idle"}).Out,
             has("never run it"));
  CHECK(!fuzzedKernel().ask({"reach", "idle"}).contains("coverage"));
}

TEST_CASE("what is no coverage of this kernel is refused") {
  for (const std::string &Bad :
       {std::string(), std::string("<html>"), std::string("{\"a\": 1}"),
        Dashboard.substr(0, 90), Table.substr(0, Table.size() - 4),
        Table.substr(0, Table.find('\n'))})
    CHECK_THROWS_AS(FuzzerCoverage().add(Bad, "f"), InputError);
  ProcessResult Run = runWithCoverage(
      R"({"file_path":"tools/net/a.c","func_name":"ran"})", {"unfuzzed"});
  CHECK(Run.Code == 2);
  CHECK_THAT(Run.Err, has("names no file of this build"));
}

TEST_CASE("unfuzzed lists what an attacker reaches and the fuzzer has not") {
  auto Listed = [](const std::vector<std::string> &Arguments) {
    std::vector<std::string> Names;
    Json Answer = askWithCoverage(Dashboard, Arguments);
    for (const Json &Group : Answer["entries"])
      for (const Json &Function : Group["functions"])
        Names.push_back(Group["entry"]["name"].get<std::string>() + ':' +
                        Function["name"].get<std::string>());
    return join(Names, " ");
  };
  CHECK(Listed({"unfuzzed"}) == "go:idle");
  CHECK(Listed({"unfuzzed", "--absent"}) == "go:idle go:other");
  CHECK(Listed({"unfuzzed", "--as", "root"}) == "go:idle go:admin");
  CHECK(Listed({"unfuzzed", "--as", "network"}) == "");
  CHECK(Listed({"unfuzzed", "--in", "net/b.c"}) == "");
  CHECK_THAT(runWithCoverage(Dashboard, {"unfuzzed"}).Out,
             has("syscall go") && has("idle  net/a.c:3"));
}

TEST_CASE("code that was never fuzzed ranks higher, and no other") {
  auto Scores = [](const ProcessResult &Run) {
    std::map<std::string, double> ByName;
    for (std::string_view Line : splitLines(Run.Out)) {
      Json Row = parseJson(Line, "a row");
      ByName[Row["name"]] = Row["score"];
    }
    return ByName;
  };
  auto Plain = Scores(fuzzedKernel().run({"export", "ranking"})),
       Weighed = Scores(runWithCoverage(Table, {"export", "ranking"}));
  CHECK(Weighed.at("idle") > Plain.at("idle"));
  CHECK(Weighed.at("ran") == Plain.at("ran"));
  CHECK(Weighed.at("other") == Plain.at("other"));
}

} // namespace
} // namespace kreach::test
