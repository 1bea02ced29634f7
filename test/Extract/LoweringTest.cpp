#include "TinyKernel.h"
#include <algorithm>

namespace kreach::test {
namespace {

/// The facts of the function `f` in a few lines of C.
class Lowered {
public:
  explicit Lowered(const std::string &Source)
      : Linked(TinyKernel(Source).link()),
        Code(Linked->Bodies[functionNamed(*Linked, "f")]) {}

  /// The nodes of that kind and with those flags, in order, as C.
  std::string all(NodeKind Kind, uint8_t Flags = 0) const {
    std::string Text;
    for (const Node &N : Code.Nodes)
      if (N.is(Kind) && (N.Flags & Flags) == Flags)
        Text +=
            (Text.empty() ? "" : "; ") +
            (N.is(NodeKind::Call) ? std::string(Linked->Symbols[N.Name])
                                  : spell(Code, Code.idOf(N), Linked->Symbols));
    return Text;
  }

  std::unique_ptr<Program> Linked;
  const Body &Code;
};

TEST_CASE(
    "code that a constant makes dead is left out, but its option is kept") {
  Lowered F(R"(#define IS_ENABLED(x) x
    #define CONFIG_OFF 0
    void dead(void), live(void), maybe(void);
    void f(int n) {
      if (IS_ENABLED(CONFIG_OFF)) dead(); else live();
      if (sizeof(int) == 1 && n) dead();
      if (n) maybe();
    })");
  CHECK(F.all(NodeKind::Call) == "live; maybe");
  REQUIRE(F.Code.Options.size() == 1);
  CHECK(F.Linked->Symbols[F.Code.Options[0].Option] == "OFF");
}

TEST_CASE("a cleanup runs on each way out of its scope, and not before") {
  Lowered F(R"(void unlock(int *), work(void), after(void);
    void f(int n) {
      { int guard __attribute__((cleanup(unlock))) = 0; if (n) return; work(); }
      after();
    })");
  CHECK(F.all(NodeKind::Call) == "unlock; work; unlock; after");
  CHECK(F.all(NodeKind::Call, Node::Cleanup) == "unlock; unlock");
}

TEST_CASE("reads, writes and marked accesses of fields are told apart") {
  Lowered F(R"(struct s { int in, out; union { int once; }; };
    void f(struct s *p) { p->out = p->in + *(volatile int *)&p->once; })");
  CHECK(F.all(NodeKind::Member, Node::Written) == "p->out");
  CHECK(F.all(NodeKind::Member, Node::Read) == "p->in; p->once");
  CHECK(F.all(NodeKind::Member, Node::Marked) == "p->once");
}

TEST_CASE("__user is recovered though it expands to nothing") {
  Lowered F("#define __user\nvoid f(char __user *theirs, char *ours) {}");
  CHECK(F.Code.Locals.at(0).Form == Shape::UserPointer);
  CHECK(F.Code.Locals.at(1).Form == Shape::Pointer);
}

TEST_CASE("a case keeps its spelling and its value") {
  Lowered F(R"(#define TUNSETIFF (0x54 << 8 | 202)
    int f(int cmd) { switch (cmd) { case TUNSETIFF: return 1; } return 0; })");
  auto Case = std::ranges::find_if(
      F.Code.Successors, [](const Successor &Way) { return Way.Low != None; });
  REQUIRE(Case != F.Code.Successors.end());
  CHECK(F.Linked->Symbols[F.Code[Case->Low].Name] == "TUNSETIFF");
  CHECK(F.Code[Case->Low].value() == 0x54ca);
}

TEST_CASE("only a cast that can change a value is kept") {
  CHECK(Lowered("long f(int n) { return n; }").all(NodeKind::Cast).empty());
  CHECK_FALSE(
      Lowered("short f(int n) { return n; }").all(NodeKind::Cast).empty());
}

TEST_CASE("Clang's own headers stand in for those of GCC") {
  TinyKernel Kernel(std::map<std::string, std::string>{
      {"main.c", "#include <stddef.h>\nsize_t size;"},
      {"cross/lib/gcc/12/include/stddef.h",
       "typedef __only_gcc_knows size_t;"}});
  Kernel.write(
      "compile_commands.json",
      R"([{"file": "main.c", "directory": ")" + Kernel.root().string() +
          R"(", "command": "gcc -D__KERNEL__ -nostdinc -isystem cross/lib/gcc/12/include -c main.c"}])");
  Kernel.index();
}

TEST_CASE("a body means the same when it is only moved or renamed inside") {
  auto MeaningOf = [](const std::string &Source) {
    Lowered F(Source);
    return hashMeaning(F.Code, F.Linked->Symbols);
  };
  uint64_t Meaning = MeaningOf("int f(int n) { return n + 1; }");
  CHECK(MeaningOf("\n\nint f(int count) {\n return (count) + 1;\n}") ==
        Meaning);
  CHECK(MeaningOf("int f(int n) { return n + 2; }") != Meaning);
}

} // namespace
} // namespace kreach::test
