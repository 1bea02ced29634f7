// `uses` of a field, a variable and a whole struct.
#include "Asked.h"

using namespace kreach;
using namespace kreach::test;

namespace {

/// A line for each use: "function operation [locks]".
std::string usesOf(const Asked &Kernel, std::vector<std::string> Arguments) {
  Arguments.insert(Arguments.begin(), "uses");
  Json Answer = Kernel.answer(Arguments);
  std::string Text = "\n";
  for (const Json &Use : Answer["uses"])
    Text +=
        fmt::format("{} {}{}\n", Use["function"].get<std::string>(),
                    Use["operation"].get<std::string>(), Asked::locksOf(Use));
  return Text;
}

} // namespace

TEST_CASE("an atomic's increment, decrement and read are told apart") {
  Asked Kernel(R"(
struct box { atomic_t users; int count; unsigned long flags; };
void up_one(struct box *b) { atomic_inc(&b->users); }
void down_one(struct box *b) { if (atomic_dec_and_test(&b->users)) step(); }
void down_two(struct box *b) { atomic_add(-2, &b->users); }
int peek(struct box *b) { return atomic_read(&b->users); }
void reset(struct box *b) { atomic_set(&b->users, 1); }
void lend(struct box *b) { keep(&b->users); }
void more(struct box *b) { b->count++; }
void fewer(struct box *b) { b->count -= 2; }
void other(struct box *b, int n) { b->count = n + 1; }
void mark(struct box *b) { set_bit(1, &b->flags); }
)");
  CHECK(usesOf(Kernel, {"box.users"}) == R"(
up_one increment
down_one decrement
down_two decrement
peek read
reset write
lend address
)");
  CHECK(usesOf(Kernel, {"box.count"}) ==
        "\nmore increment\nfewer decrement\nother write\n");
  CHECK(usesOf(Kernel, {"box.flags"}) == "\nmark write\n");
  CHECK(usesOf(Kernel, {"box.users", "--kind", "increment"}) ==
        "\nup_one increment\n");
  // The wider kinds still select what they did.
  CHECK(Kernel.ask({"uses", "box.users", "--kind", "address"})["uses"].size() ==
        6);
  CHECK(Kernel.ask({"uses", "box.count", "--kind", "write"})["uses"].size() ==
        3);
  CHECK_THAT(Kernel.run({"uses", "box.users"}).Out,
             has("main.c:3") && has("atomic_inc(&b->users);"));
}

TEST_CASE("a global's uses are those of that one variable") {
  Asked Kernel(R"(
struct mutex big;
int limit, unused, table[4];
static int own;
int *limit_pointer = &limit;
void set(int n) { mutex_lock(&big); limit = n; mutex_unlock(&big); }
int shadowed(int limit) { return limit + own; }
void fill(void) { table[1] = 2; }
)",
               R"(
extern int limit;
static int own;
int get(void) { own = 1; return limit; }
)");
  CHECK(usesOf(Kernel, {"limit"}) ==
        "\nset write [big]\nget read\nlimit_pointer address\n");
  CHECK(usesOf(Kernel, {"table"}) == "\nfill write\n");
  CHECK(usesOf(Kernel, {"unused"}) == "\n");
  CHECK(usesOf(Kernel, {"main.c:own"}) == "\nshadowed read\n");
  CHECK(usesOf(Kernel, {"other.c:own"}) == "\nget write\n");

  ProcessResult Both = Kernel.run({"uses", "own"}),
                Typo = Kernel.run({"uses", "limmit"});
  CHECK(Both.Code == 2);
  CHECK_THAT(Both.Err, has("main.c:own") && has("other.c:own"));
  CHECK(Typo.Code == 2);
  CHECK_THAT(Typo.Err, has("did you mean limit"));
  for (const char *Name : {"", ":", "struct ", "absent.c:own", "struct limit"})
    CHECK(Kernel.run({"uses", Name}).Code == 2);
}

TEST_CASE("a struct's uses are the stages of its life") {
  Asked Kernel(R"(
struct item { struct kref ref; struct list_head link; int id; };
struct owner { struct mutex lock; struct list_head items; struct item *last, **all; };
struct item *make(void) { struct item *i = kzalloc(sizeof(*i), 0); return i; }
void enlist(struct owner *o, struct item *i) {
  mutex_lock(&o->lock);
  list_add(&i->link, &o->items);
  mutex_unlock(&o->lock);
}
void remember(struct owner *o, struct item *i) { o->last = i; }
void delist(struct item *i) { list_del(&i->link); }
void get(struct item *i) { kref_get(&i->ref); }
static void arm(struct item *i) { if (step() && step() && step() && step()) get(i); }
void only_arms(struct item *i) { arm(i); }
void put(struct item *i) { kref_put(&i->ref, NULL); }
void destroy(struct item *i) { kfree(i); }
int only_reads(struct owner *o) { struct item *i = o->all[0]; return i->id; }
void only_clears(struct owner *o) { o->last = NULL; }
void makes_pointers(struct owner *o) { o->all = kzalloc(64, 0); }
void frees_pointers(struct owner *o) { kfree(o->all); }
#define peek(p) ({ typeof(p) _copy = *(typeof(p) volatile *)&(p); _copy; })
int reads_by_macro(struct owner *o) { return peek(o->last)->id; }
struct trace_event_raw_item { void *item; };
void traces(struct trace_event_raw_item *entry, struct item *i) { entry->item = i; }
struct big_item { struct item base; int more; };
int size_of(struct big_item *b) { return b->more; }
int owner, *owner_pointer = &owner;
)");
  CHECK(usesOf(Kernel, {"item"}) == R"(
make allocate
enlist publish [owner.lock]
remember publish
delist unlink
get hold
arm hold
put put
destroy free
)");
  CHECK(usesOf(Kernel, {"struct item", "--kind", "free"}) ==
        "\ndestroy free\n");
  CHECK(usesOf(Kernel, {"struct owner"}) == "\n");
  CHECK_THAT(Kernel.run({"uses", "owner"}).Err, has("\"struct owner\""));
  CHECK(Kernel.answer({"uses", "big_item"})["starts_with"] == "item");
  CHECK(Kernel.answer({"uses", "item"})["starts_with"].is_null());
}
