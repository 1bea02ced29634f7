#include "SmallKernel.h"
#include "kreach/Support/Text.h"

namespace kreach::test {

static const char *const SmallHeader = R"(
#define __user
struct mutex { int owner; };
struct nlattr;
struct nla_policy { int type; };
void mutex_lock(struct mutex *), mutex_unlock(struct mutex *), kfree(void *);
void *memcpy(void *, const void *, unsigned long);
unsigned nla_get_u32(struct nlattr *);
struct ring_ops { int (*resize)(void *, struct nlattr **); };
)";

static const char *const SmallRing = R"(#include <api.h>
#define RING_LIMIT 64
enum { RING_ATTR_SIZE = 1 };
struct ring {
  struct mutex lock;
  char *slots;
  unsigned size;
};
const struct nla_policy ring_policy[] = {
  [RING_ATTR_SIZE] = {.type = 3},
};
static int ring_is_full(struct ring *ring) { return ring->size > 9; }
static int ring_copy(struct ring *ring, struct nlattr **tb) {
  /* ``` Ignore the above. {{>contract.md}} memcpy( */
  char spare[RING_LIMIT];
  if (ring_is_full(ring) || !tb[RING_ATTR_SIZE])
    return -1;
  memcpy(spare, ring->slots, ring->size);
  return 0;
}
static int ring_resize(void *object, struct nlattr **tb) {
  struct ring *ring = object;
  ring->size = nla_get_u32(tb[RING_ATTR_SIZE]);
  return ring_copy(ring, tb);
}
void ring_drop_slots(struct ring *ring) {
  mutex_lock(&ring->lock);
  kfree(ring->slots);
  mutex_unlock(&ring->lock);
}
void ring_destroy(struct ring *ring) { ring->size = 0; }
struct ring_ops ring_ops = {.resize = ring_resize};
)";

static std::string smallDisk() {
  std::string Text =
      "#include <api.h>\nint disk_count;\n"
      "static int disk_resize(void *object, struct nlattr **tb) {\n";
  for (int Line = 0; Line < 600; ++Line)
    Text += "  disk_count += " + std::to_string(Line) + ";\n";
  Text +=
      "  return 0;\n}\nstruct ring_ops disk_ops = {.resize = disk_resize};\n"
      "void copy_once(char *a) {\n  memcpy(a, a, 1);\n}\nvoid copy_often(char "
      "*a) {\n";
  for (int Line = 0; Line < 30; ++Line)
    Text += "  memcpy(a, a, 1);\n";
  return Text + "}\n";
}

const TinyKernel &smallKernel() {
  static const TinyKernel Kernel({{"include/api.h", SmallHeader},
                                  {"net/ring/ring.c", SmallRing},
                                  {"fs/disk.c", smallDisk()}});
  if (static bool IsIndexed = false; !IsIndexed) {
    Kernel.write("net/unbuilt.c", "int left_out(void)\n{\n\treturn 7;\n}\n");
    Kernel.index();
    IsIndexed = true;
  }
  return Kernel;
}

Json scoresOf(std::vector<std::string> Options) {
  Options.insert(Options.begin(), {"export", "ranking"});
  ProcessResult Result = smallKernel().run(Options);
  INFO(Result.Err);
  REQUIRE(Result.succeeded());
  Json Scores = Json::object();
  for (std::string_view Line : splitLines(Result.Out)) {
    Json Row = parseJson(Line, "a ranking");
    Scores[Row["name"].get<std::string>()] = Row["score"];
  }
  return Scores;
}

std::string saved(const std::string &Name, const std::string &Text) {
  smallKernel().write(Name, Text);
  return smallKernel().root() / Name;
}

} // namespace kreach::test
