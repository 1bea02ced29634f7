// No answer comes from an index that its inputs have left behind.
#include "TinyKernel.h"
#include "kreach/Support/Installation.h"
#include "kreach/Support/Json.h"

namespace kreach::test {
namespace {

const std::map<std::string, std::string> Store = {
    {"include/limit.h", "static inline int limit(void) { return 16; }\n"},
    {"net/put.c", "#include \"limit.h\"\n"
                  "int put(int at) { return at < limit(); }\n"
                  "long __x64_sys_toy(int at) { return put(at); }\n"},
    {"fs/other.c", "int other(void) { return 1; }\n"}};

const char *const RootOnlyPut = R"({"function_gates": [{"functions": "put",
    "kind": "capability", "detail": "CAP_SYS_RAWIO", "privilege": "root"}]})";

TEST_CASE("a query brings the index up to date first") {
  TinyKernel Kernel(Store);
  Kernel.index();
  CHECK(Kernel.run({"reach", "put"}).Err.empty());

  SECTION("lines above a function") {
    Kernel.write("net/put.c", "\n\n\n" + Store.at("net/put.c"));
    CHECK(Kernel.ask({"reach", "put"})["function"]["line"] == 5);
    CHECK_THAT(Kernel.run({"show", "put"}).Out, has("5\tint put"));
  }
  SECTION("an edit that keeps the size and the time") {
    auto Then = fs::last_write_time(Kernel.root() / "fs/other.c");
    Kernel.write("fs/other.c", "int newer(void) { return 1; }\n");
    fs::last_write_time(Kernel.root() / "fs/other.c", Then);
    CHECK(Kernel.run({"callees", "newer"}).succeeded());
  }
  SECTION("a header that hides another") {
    Kernel.write("net/limit.h",
                 "static inline int limit(void) { return 1; }\n");
    CHECK(Kernel.ask({"callees", "put"})["callees"][0]["file"] ==
          "net/limit.h");
  }
  SECTION("a flag in the database") {
    Json Commands = readJson(Kernel.root() / "compile_commands.json", MiB);
    Commands[0]["arguments"].push_back("-Dother=flagged");
    Kernel.write("compile_commands.json", dumpJson(Commands));
    CHECK(Kernel.run({"callees", "flagged"}).succeeded());
  }
  SECTION("the shipped model") {
    ScratchDirectory Profiles;
    fs::copy(fs::canonical(profilesDirectory()), Profiles.path(),
             fs::copy_options::recursive);
    writeFile(Profiles / "kernel/more.json", RootOnlyPut);
    CHECK_THAT(Kernel
                   .run({"reach", "put", "--json"},
                        {.Environment = {{"KREACH_PROFILES", Profiles.path()}}})
                   .Out,
               has("CAP_SYS_RAWIO"));
  }
  SECTION("an index that a killed run replaced without its record") {
    TinyKernel Other("int elsewhere(void) { return 0; }\n");
    Other.index();
    Kernel.write(".kreach/index",
                 readFile(Other.root() / ".kreach/index", 16 * MiB));
    CHECK(Kernel.run({"callees", "put"}).succeeded());
  }
}

TEST_CASE("a header that was missing is noticed when it appears") {
  TinyKernel Kernel("#include <sub/late.h>\n"
                    "#ifdef LATE\nint late(void) { return 1; }\n#endif\n");
  REQUIRE(Kernel.ask({"index"})["problems"].size() == 1);
  Kernel.write("include/sub/late.h", "#define LATE\n");
  CHECK(Kernel.run({"callees", "late"}).succeeded());
}

TEST_CASE("a query refuses an index that it cannot update") {
  TinyKernel Kernel(Store);
  Kernel.index();
  Kernel.write("compile_commands.json", "[");
  ProcessResult Refused = Kernel.run({"reach", "put"});
  CHECK(Refused.Code == 1);
  CHECK(Refused.Out.empty());
  CHECK_THAT(Refused.Err, has("stale") && has("not valid JSON"));
}

TEST_CASE("index keeps its options until it is told to forget them") {
  TinyKernel Kernel(Store);
  std::string Model = Kernel.root() / "model.json";
  writeFile(Model, RootOnlyPut);
  Kernel.ask({"index", "--only", "net", "--kernel-model", Model});
  CHECK(Kernel.run({"index", "--only", "nowhere"}).Code == 2);
  CHECK(Kernel.ask({"index"})["files"] == 1);
  CHECK(Kernel.ask({"reach", "put"})["privilege"] == "root");

  writeFile(Model, "{}");
  CHECK(Kernel.ask({"reach", "put"})["privilege"] == "user");
  CHECK(Kernel.ask({"index", "--forget"})["files"] == 2);
}

TEST_CASE("a copied tree answers about itself") {
  TinyKernel Kernel(Store);
  Json Commands = readJson(Kernel.root() / "compile_commands.json", MiB);
  for (Json &Command : Commands)
    Command["directory"] = ".";
  Kernel.write("compile_commands.json", dumpJson(Commands));
  Kernel.index();
  ScratchDirectory Copy;
  fs::copy(Kernel.root(), Copy.path(), fs::copy_options::recursive);
  writeFile(Copy / "fs/other.c", "int other(void) { return 99; }\n");

  ProcessResult Shown = runKreach({"-C", Copy.path(), "show", "other"});
  CHECK_THAT(Shown.Out, has("return 99"));
  CHECK_THAT(Shown.Err, has("parsing 1 of 2"));
  CHECK_THAT(Kernel.run({"show", "other"}).Out, has("return 1"));
  CHECK_THAT(runKreach({"-C", Copy.path(), "--index", Kernel.root() / ".kreach",
                        "show", "other"})
                 .Err,
             has("is the index of"));
}

TEST_CASE("an answer warns only of a broken file that could change it") {
  TinyKernel Kernel(
      {{"a.c", "struct s { int kept, lost; };\n"
               "int inner(struct s *s) { return s->kept; }\n"
               "int called(struct s *s) { return inner(s); }\n"
               "int check(void);\nint gated(void) { return check(); }\n"
               "int apart(struct s *s) { return s->lost; }\n"},
       {"broken.c", "int check(void) { return called(no_such->lost); }\n"}});
  Kernel.ask({"index"});
  for (const char *Name : {"called", "inner", "gated", "check"})
    CHECK_THAT(Kernel.run({"reach", Name}).Err, has("broken.c did not parse"));
  CHECK(Kernel.run({"reach", "apart"}).Err.empty());
  CHECK_THAT(Kernel.run({"uses", "s.lost"}).Err, has("broken.c"));
  CHECK(Kernel.run({"uses", "s.kept"}).Err.empty());
}

TEST_CASE("a mistake in a user's model is an error or is named") {
  TinyKernel Kernel(Store);
  auto IndexWith = [&](const std::string &Text) {
    Kernel.write("model.json", Text);
    return Kernel.run(
        {"index", "--kernel-model", Kernel.root() / "model.json"});
  };
  auto Gate = [](const std::string &Function, const std::string &Kind) {
    return R"({"function_gates": [{"detail": "x", "functions": ")" + Function +
           R"(", "kind": ")" + Kind + "\"}]}";
  };
  CHECK_THAT(IndexWith(R"({"detours": [], "detours": []})").Err, has("twice"));
  CHECK(IndexWith(Gate("put", "capabilty")).Code == 2);
  CHECK(IndexWith(Gate("put", "")).Code == 2);
  CHECK_THAT(IndexWith(Gate("pot", "capability")).Err,
             has("pot matches nothing"));
  ProcessResult Own = IndexWith(Gate("put", "acme_licence"));
  CHECK(Own.succeeded());
  CHECK_THAT(Own.Err, !has("warning"));
}

TEST_CASE("a function is found as traces, compilers and people spell it") {
  std::map<std::string, std::string> Files = Store;
  Files["fs/" + std::string(242, 'n') + ".c"] =
      "long __do_sys_sync(void) { return 0; }\n";
  Files["lib/copy.S"] = "\nSYM_FUNC_START(fast_copy)\n";
  TinyKernel Kernel(Files);
  Kernel.index();
  std::string Roundabout =
      "../" + Kernel.root().filename().string() + "/net/put.c:2";
  for (const std::string &Spec : std::vector<std::string>{
           "put.isra.0", "put.llvm.123", "put()", "__pfx_put", "net/put.c::put",
           " ? put.cold+0x1a/0x30 net/put.c:2 [toy]", "net/put.c:2:7",
           "net/put.c:2:int put(", "./net/put.c:put.part.0", Roundabout}) {
    INFO(Spec);
    Json Answer = Kernel.ask({"reach", Spec});
    CHECK(Answer["function"]["name"] == "put");
    CHECK(Answer["status"] == "reachable");
  }
  CHECK(Kernel.ask({"reach", "sync"})["function"]["name"] == "__do_sys_sync");
  CHECK_THAT(Kernel.run({"reach", "fast_copy"}).Err,
             has("assembly (lib/copy.S:2)"));
  CHECK_THAT(runKreach({"reach", "put.c:2"}, {Kernel.root() / "net"}).Out,
             has("put  net/put.c:2"));
}

TEST_CASE("scan with -C ranks only the path that it is given") {
  TinyKernel Kernel(Store);
  ScratchDirectory Out;
  Json Units = Kernel.ask({"scan", "fs", "--out", Out.path()})["candidates"];
  REQUIRE(Units.size() == 1);
  CHECK_THAT(dumpJson(Units), has("fs/other.c"));
  CHECK(Kernel.run({"scan", "/nonexistent", "--out", Out.path()}).Code == 2);
}

TEST_CASE("a copy of a struct or a group is a use of its members") {
  TinyKernel Kernel(R"(
    void *memcpy(void *, const void *, unsigned long);
    void *memset(void *, int, unsigned long);
    struct buf {
      int len;
      union { struct { int mac, net; }; struct { int mac, net; } headers; };
      int tail;
    };
    struct holder { int id; struct buf inner; struct buf *others[4]; };
    int all(struct buf *b) { return b->len + b->mac + b->tail; }
    void group(struct buf *a, struct buf *b) {
      memcpy(&a->headers, &b->headers, sizeof a->headers);
    }
    void whole(struct buf *a, struct buf *b) { *a = *b; }
    void start(struct buf *a) { memset(a, 0, sizeof(int)); }
    void outer(struct holder *h) { h->id = 1; memset(h, 0, sizeof *h); }
    void pointers(struct holder *h) { memset(h->others, 0, sizeof h->others); }
  )");
  Kernel.index();
  auto Writers = [&](const std::string &Field) {
    std::string Names;
    Json Answer = Kernel.ask({"uses", Field, "--kind", "write"});
    for (const Json &Use : Answer["uses"])
      Names += Use["function"].get<std::string>() + ' ';
    return Names;
  };
  CHECK(Writers("buf.mac") == "group whole outer ");
  CHECK(Writers("buf.len") == "whole start outer ");
  CHECK(Writers("buf.tail") == "whole outer ");
}

} // namespace
} // namespace kreach::test
