// `callers` and `callees`: the tree, and the locks at each call.
#include "Asked.h"

using namespace kreach;
using namespace kreach::test;

namespace {

/// A line for each call: "name [locks] lacks LOCK", indented by its depth.
std::string outline(const Json &Parent, const std::string &Key,
                    const std::string &Indent = "") {
  std::string Text;
  for (const Json &Call : Parent[Key]) {
    Text += Indent + Call["name"].get<std::string>() + Asked::locksOf(Call);
    for (const Json &Missing : Call["missing_locks"])
      Text += " lacks " + Missing["lock"].get<std::string>();
    Text += Call["repeats"] ? " ...\n" : "\n";
    Text += outline(Call, Key, Indent + "  ");
  }
  return Text;
}

std::string treeOf(const Asked &Kernel, const std::string &Command,
                   const std::string &Function, const char *Depth = "1") {
  return '\n' +
         outline(Kernel.answer({Command, Function, "--depth", Depth}), Command);
}

/// Each call of `probe` must hold the locks that its line's comment names.
void expectLocksAtProbes(const std::string &Source) {
  Asked Kernel(Source, "void probe(void) {}");
  Json Calls = Kernel.answer({"callers", "probe"})["callers"];
  size_t Probes = 0;
  for (std::string_view Line : splitLines(Source))
    Probes += Line.find("probe();") != Line.npos;
  CHECK(Calls.size() == Probes);
  for (const Json &Call : Calls) {
    std::string Text = Call["text"];
    size_t Mark = Text.find(" // ");
    INFO(Call["name"] << " at line " << Call["call_line"]);
    CHECK(Asked::locksOf(Call) ==
          (Mark == Text.npos ? "" : " [" + Text.substr(Mark + 4) + "]"));
  }
}

} // namespace

TEST_CASE("a call that lacks the lock of the others stands out") {
  Asked Kernel(R"(
struct chan { struct mutex lock; int id; };
void del(struct chan *c) { c->id = 0; }
void one(struct chan *c) { mutex_lock(&c->lock); del(c); mutex_unlock(&c->lock); }
static void inner(struct chan *c) { del(c); }
void two(struct chan *c) { mutex_lock(&c->lock); inner(c); mutex_unlock(&c->lock); }
void careless(struct chan *c) { del(c); }
void get(struct chan *c) { keep(c); }
void locked(struct chan *c) { mutex_lock(&c->lock); get(c); mutex_unlock(&c->lock); }
void plain(struct chan *c) { get(c); }
)");
  CHECK(treeOf(Kernel, "callers", "del") == R"(
one [chan.lock]
inner [chan.lock]
careless lacks chan.lock
)");
  CHECK_THAT(Kernel.run({"callers", "del"}).Out,
             has("main.c:7") && has("{ del(c); }") &&
                 has("lacks chan.lock, which 2 of 3 calls hold"));
  // Half of the calls are not most of them.
  CHECK(treeOf(Kernel, "callers", "get") == "\nlocked [chan.lock]\nplain\n");
}

TEST_CASE("the tree goes as deep as asked, and opens each function once") {
  Asked Kernel(R"(
struct mutex big;
void leaf(void) {}
void middle(int n) { leaf(); if (n) middle(n - 1); }
void top(void) { mutex_lock(&big); middle(1); mutex_unlock(&big); }
void side(void) { middle(2); }
)");
  CHECK(treeOf(Kernel, "callers", "leaf") == "\nmiddle\n");
  CHECK(treeOf(Kernel, "callers", "leaf", "3") == R"(
middle
  middle ...
  top [big]
  side
)");
  // Only on the way down from `top` does `middle` hold the lock.
  CHECK(treeOf(Kernel, "callees", "top", "2") == R"(
mutex_lock
middle [big]
  leaf [big]
  middle [big]
mutex_unlock [big]
)");
  CHECK(treeOf(Kernel, "callees", "side", "2") ==
        "\nmiddle\n  leaf\n  middle\n");
  CHECK_THAT(Kernel.run({"callers", "leaf", "--depth", "2", "--dot"}).Out,
             has(R"("top\nmain.c" -> "middle\nmain.c")"));
  CHECK_THAT(Kernel.run({"callers", "leaf", "--dot"}).Out, !has("top"));
  for (const char *Depth : {"0", "17", "deep"})
    CHECK(Kernel.run({"callers", "leaf", "--depth", Depth}).Code == 2);
}

TEST_CASE("queued work does not inherit the locks of what queued it") {
  Asked Kernel(R"(
struct mutex big;
static void now(void) {}
static void later(struct work_struct *w) { now(); }
struct work_struct work = { .func = later };
void start(void) { mutex_lock(&big); queue_work_on(0, 0, &work); now(); mutex_unlock(&big); }
)");
  CHECK_THAT(treeOf(Kernel, "callees", "start", "2"),
             has("\nlater\n  now\n") && has("\nnow [big]\n"));
}

TEST_CASE("a lock that a callee returns holding counts") {
  expectLocksAtProbes(R"(
struct chan { struct mutex lock; int id; };
struct conn { struct mutex lock; };
void probe(void);
struct chan *find(int);
static struct chan *get_locked(struct conn *conn, int id) {
  struct chan *c;
  mutex_lock(&conn->lock);
  c = find(id);
  if (c)
    mutex_lock(&c->lock);
  mutex_unlock(&conn->lock);
  return c;
}
void by_pointer(struct conn *conn) {
  struct chan *c = get_locked(conn, 1);
  if (!c) {
    probe();
    return;
  }
  probe(); // chan.lock
  mutex_unlock(&c->lock);
  probe();
}
static struct chan *get_or_error(int id) {
  struct chan *c = find(id);
  if (!c)
    return ERR_PTR(-2);
  mutex_lock(&c->lock);
  return c;
}
void by_error_pointer(void) {
  struct chan *c = get_or_error(1);
  if (IS_ERR(c)) {
    probe();
    return;
  }
  probe(); // chan.lock
  mutex_unlock(&c->lock);
}
static int enter(struct chan *c) {
  mutex_lock(&c->lock);
  if (!c->id) {
    mutex_unlock(&c->lock);
    return -19;
  }
  return 0;
}
static void leave(struct chan *c) { mutex_unlock(&c->lock); }
void by_status(struct chan *c) {
  int err = enter(c);
  probe();
  if (err)
    return;
  probe(); // chan.lock
  leave(c);
  probe();
}
static struct chan *get_unlocked(struct conn *conn) {
  struct chan *c;
  mutex_lock(&conn->lock);
  c = find(1);
  mutex_unlock(&conn->lock);
  return c;
}
void balanced(struct conn *conn) {
  if (get_unlocked(conn))
    probe();
}
)");
}

TEST_CASE("an attempt holds its lock only where it succeeded") {
  expectLocksAtProbes(R"(
struct mutex a, b;
void probe(void);
void tries(void) {
  if (!mutex_trylock(&a)) {
    probe();
    return;
  }
  if (mutex_lock_interruptible(&b)) {
    probe(); // a
  } else {
    probe(); // a, b
    mutex_unlock(&b);
  }
  mutex_unlock(&a);
}
)");
}

TEST_CASE("locks follow parameters, conditions and nesting") {
  expectLocksAtProbes(R"(
struct node { struct mutex lock; struct node *parent; };
struct mutex a;
void probe(void);
static void take(struct mutex *m) { step(); mutex_lock(m); }
static void give(struct mutex *m) { mutex_unlock(m); step(); }
void passed(void) {
  take(&a);
  probe(); // a
  give(&a);
  probe();
}
void twice_tested(int need) {
  if (need)
    mutex_lock(&a);
  probe();
  if (need) {
    probe(); // a
    mutex_unlock(&a);
  }
}
void nested(struct node *n) {
  mutex_lock(&n->parent->lock);
  mutex_lock(&n->lock);
  mutex_unlock(&n->lock);
  probe(); // node.lock
  mutex_unlock(&n->parent->lock);
  probe();
}
static void waits(void) {
  mutex_unlock(&a);
  probe();
  mutex_lock(&a);
  probe(); // a
}
void around_wait(void) {
  mutex_lock(&a);
  waits();
  probe(); // a
  mutex_unlock(&a);
}
)");
}

TEST_CASE("an unlock counts in near callers, and not in distant ones") {
  expectLocksAtProbes(R"(
struct mutex a;
void probe(void), lock_in_assembly(void);
static void gives(void) { step(); mutex_unlock(&a); }
static void near(void) { step(); gives(); }
void handed_down(void) {
  mutex_lock(&a);
  near();
  probe();
}
static void unseen(void) { lock_in_assembly(); gives(); }
static void above(void) { unseen(); }
static void distant(void) { above(); }
void unrelated(void) {
  mutex_lock(&a);
  distant();
  probe(); // a
  mutex_unlock(&a);
}
)");
}

TEST_CASE("a guard's read-side section ends with its scope") {
  expectLocksAtProbes(R"(
void probe(void);
typedef struct { void *lock; } class_rcu_t;
static inline class_rcu_t class_rcu_constructor(void) {
  class_rcu_t t = { (void *)1 };
  rcu_read_lock();
  return t;
}
static inline void class_rcu_destructor(class_rcu_t *t) { if (t->lock) rcu_read_unlock(); }
void guarded(void) {
  {
    class_rcu_t g __attribute__((cleanup(class_rcu_destructor))) = class_rcu_constructor();
    probe(); // rcu
  }
  probe();
}
)");
}
