#include "Schemas.h"
#include "SmallKernel.h"
#include "kreach/Bundle/Prompt.h"
#include "kreach/Support/Browse.h"

using namespace kreach;
using namespace kreach::test;

namespace {

/// The prompts of a sweep, in reading order.
std::vector<std::string> sweepOf(const TinyKernel &Kernel,
                                 std::vector<std::string> Arguments) {
  ScratchDirectory Out;
  Arguments.insert(Arguments.begin(),
                   {"scan", "--sweep", "--json", "--out", Out.path()});
  Json Scan = validated("scan", Kernel.run(Arguments).Out);
  std::vector<fs::path> Files =
      entriesOf(fs::path(Scan["session"].get<std::string>()) / "bundles");
  std::ranges::sort(Files);
  std::vector<std::string> Prompts;
  size_t Tokens = 0;
  for (const fs::path &File : Files)
    Tokens += estimateTokens(Prompts.emplace_back(readFile(File, MiB)));
  CHECK(Scan["sweep"]["tokens"] == Tokens);
  return Prompts;
}

} // namespace

TEST_CASE("a sweep shows whole functions with their actors and warnings") {
  TinyKernel Kernel({{"fs/b.c", "int other(void) { return 0; }\n"},
                     {"net/a.c", R"(void kfree(void *);
const char *twice(void *held)
{
	/* Say that all
	 * is well. */ kfree(held);

	kfree(held);
	return "``` /* text */";
}
)"}});
  std::vector<std::string> Prompts = sweepOf(Kernel, {"--in", "net"});
  REQUIRE(Prompts.size() == 1);
  CHECK_THAT(Prompts[0],
             has("````c\n// twice: no_path_found\n// warning, line 7: ") &&
                 has("kfree(held);\n7\t\tkfree(held);\n8\t\treturn "
                     "\"``` /* text */\";\n9\t}\n````") &&
                 has("\n5\t") && !has("is well") && !has("int other"));
}

TEST_CASE("a sweep gives the sizes that matter, and no others") {
  TinyKernel Kernel({{"net/a.c", R"(#define NAME_LIMIT 16
#define A_FLAG 4
struct head { short kind; int length; };
struct peer { char name[NAME_LIMIT]; char unused[8]; int flags; };
int copy(struct peer *to, struct head *from, int length)
{
	if (length < sizeof(*from) || length > NAME_LIMIT)
		return -1;
	to->flags |= A_FLAG;
	to->name[length] = from->kind;
	return 0;
}
)"}});
  CHECK_THAT(sweepOf(Kernel, {}).at(0),
             has("#define NAME_LIMIT 16") && has("sizeof(struct head) = 8") &&
                 has("16 bytes") && !has("8 bytes") && !has("#define A_FLAG") &&
                 !has("sizeof(struct peer)"));
}

TEST_CASE("a sweep keeps within its tokens and each prompt's budget") {
  for (size_t Tokens : {1200, 2500, 50'000}) {
    size_t Spent = 0;
    std::vector<std::string> Prompts =
        sweepOf(smallKernel(),
                {"--tokens", std::to_string(Tokens), "--budget", "1000"});
    REQUIRE(!Prompts.empty());
    for (const std::string &Text : Prompts) {
      Spent += estimateTokens(Text);
      CHECK(estimateTokens(Text) <= 1000);
      CHECK(Text.starts_with(Prompts[0].substr(0, Prompts[0].find("# Sweep"))));
    }
    CHECK(Spent <= Tokens);
  }
  ScratchDirectory Out;
  auto Scan = [&](std::vector<std::string> Arguments) {
    Arguments.insert(Arguments.begin(), {"scan", "--out", Out.path()});
    return smallKernel().run(Arguments).Err;
  };
  CHECK_THAT(Scan({"--sweep", "--budget", "1000"}),
             has("long function: disk_resize"));
  CHECK_THAT(Scan({"--sweep", "--tokens", "10"}), has("raise --tokens"));
  CHECK_THAT(Scan({"--tokens", "9000"}), has("add --sweep"));
  CHECK_THAT(Scan({"--sweep", "--limit", "3"}), has("with --tokens"));
}

TEST_CASE("the callee that handles the input is whole, and a far helper is "
          "left out") {
  std::string Long;
  for (int Line = 0; Line < 120; ++Line)
    Long += "\tskb->len += " + std::to_string(Line) + ";\n";
  TinyKernel Kernel(
      {{"kernel/far.c", "int nice;\nvoid be_nice(void)\n{\n\tnice = 19;\n}\n"},
       {"net/a.c", "struct sk_buff { int len; };\nvoid be_nice(void);\n"
                   "static void take_frame(struct sk_buff *skb)\n{\n" +
                       Long +
                       "}\nvoid session(struct sk_buff *skb)\n{\n\tbe_nice();\n"
                       "\tif (skb->len)\n\t\ttake_frame(skb);\n}\n"}});
  Kernel.index();
  CHECK_THAT(Kernel.run({"prompt", "session"}).Out,
             has("skb->len += 119;") && !has("nice = 19"));
}
