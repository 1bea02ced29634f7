#include "Calls.h"
#include "kreach/Support/Json.h"
#include <random>

using namespace kreach;
using namespace kreach::test;

namespace {

std::string fileOfFirstCallee(const Program &Linked, std::string_view Caller) {
  Graph Calls = Linked.graph();
  return std::string(Calls.file(
      Calls.targetsOf(Calls.sitesIn(functionNamed(Linked, Caller))[0])[0]
          .Callee));
}

} // namespace

TEST_CASE(
    "statics of one name stay apart, and a header's inline is one function") {
  TinyKernel Kernel(
      {{"include/shared.h", "static inline int common(void) { return 1; }\n"},
       {"a.c",
        "#include <shared.h>\nstatic int own(void) { return common(); }\n"
        "int from_a(void) { return own(); }\n"},
       {"b.c",
        "#include <shared.h>\nstatic int own(void) { return common() + 1; }\n"
        "int from_b(void) { return own(); }\n"}});
  Kernel.index();
  CHECK(Kernel.ask({"callees", "from_a"})["callees"][0]["file"] == "a.c");
  CHECK(Kernel.ask({"callees", "from_b"})["callees"][0]["file"] == "b.c");
  CHECK(Kernel.ask({"callers", "common"})["callers"].size() == 2);

  ProcessResult Ambiguous = Kernel.run({"callers", "own"});
  CHECK(Ambiguous.Code == 2);
  CHECK_THAT(Ambiguous.Err, has("a.c:own") && has("b.c:own"));
  ProcessResult Misspelt = Kernel.run({"callers", "comon"});
  CHECK(Misspelt.Code == 2);
  CHECK_THAT(Misspelt.Err, has("common"));
}

TEST_CASE("a strong definition replaces a weak one, and an alias names its "
          "definition") {
  auto Linked = TinyKernel({{"a.c", R"(
                              __attribute__((weak)) int replaced(void) { return 0; }
                              __attribute__((weak)) int kept(void) { return 0; }
                              int other_name(void);
                              int calls_replaced(void) { return replaced(); }
                              int calls_kept(void) { return kept(); }
                              int calls_alias(void) { return other_name(); })"},
                            {"b.c", R"(
                              int replaced(void) { return 1; }
                              int real(void) { return 2; }
                              int other_name(void) __attribute__((alias("real")));)"}})
                    .link();
  CHECK(fileOfFirstCallee(*Linked, "calls_replaced") == "b.c");
  CHECK(fileOfFirstCallee(*Linked, "calls_kept") == "a.c");
  CHECK(targetsOf(*Linked, "calls_alias", CallKind::Direct) == Names{"real"});
}

TEST_CASE(
    "a cleanup attribute is a call, and code behind a false constant is not") {
  auto Linked = TinyKernel(R"(
    void unlock(int *lock) {}
    void dead(void) {}
    void guarded(void) {
      int lock __attribute__((cleanup(unlock))) = 0;
      if (0) dead();
    }
  )")
                    .link();
  CHECK(targetsOf(*Linked, "guarded", CallKind::Direct) == Names{"unlock"});
}

TEST_CASE("the globals of two modules stay apart") {
  TinyKernel Kernel(
      {{"a.c", "int probe(void) { return 1; }"},
       {"b.c", "int probe(void) { return 2; }"},
       {"a_user.c", "int probe(void); int in_a(void) { return probe(); }"},
       {"b_user.c", "int probe(void); int in_b(void) { return probe(); }"}});
  Json Commands = readJson(Kernel.root() / "compile_commands.json", MiB);
  for (Json &Command : Commands) {
    std::string Module = fs::path(Command["file"].get<std::string>())
                             .filename()
                             .string()
                             .substr(0, 1);
    Json &Words = Command["arguments"];
    Words.insert(Words.begin() + 1,
                 {"-DMODULE", "-DKBUILD_MODNAME=\"" + Module + '"'});
  }
  Kernel.write("compile_commands.json", dumpJson(Commands));
  Kernel.index();
  CHECK(Kernel.ask({"callees", "in_a"})["callees"][0]["file"] == "a.c");
  CHECK(Kernel.ask({"callees", "in_b"})["callees"][0]["file"] == "b.c");
}

TEST_CASE("a function's variants are all its neighbours of that name") {
  std::mt19937 Random(GENERATE(range(0, 20)));
  GraphTables<Vector> Tables;
  for (uint32_t Line = 1; Line < 12; ++Line)
    for (Symbol Name : {1, 2})
      if (Random() % 3)
        Tables.Functions.insert(Tables.Functions.end(), 1 + Random() % 20,
                                {{.Name = Name, .Line = Line}});
  SymbolPool Symbols;
  Graph Calls(Tables, Symbols);
  for (FunctionId First = 0, End = 0; First < Calls.Functions.size();
       First = End) {
    while (End < Calls.Functions.size() && Calls[End].Name == Calls[First].Name)
      ++End;
    for (FunctionId Id = First; Id < End; ++Id) {
      REQUIRE(Calls.variantsOf(Id).First == First);
      REQUIRE(Calls.variantsOf(Id).end() == End);
    }
  }
}
