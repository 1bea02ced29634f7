#include "Snippet.h"

using namespace kreach::test;

TEST_CASE("a field's uses carry the locks held on every path") {
  Snippet Code(R"(
struct queue { struct mutex lock; char *head; };
static void queue_lock(struct queue *q) { mutex_lock(&q->lock); }
static void always_locked(struct queue *q) { kfree(q->head); }
static void sometimes_locked(struct queue *q) { q->head = NULL; }
void wrapper(struct queue *q) {
  queue_lock(q);
  always_locked(q);
  sometimes_locked(q);
  mutex_unlock(&q->lock);
  sometimes_locked(q);
  keep(q->head);
}
void one_branch(struct queue *q) {
  rcu_read_lock();
  if (step())
    mutex_lock(&q->lock);
  keep(&q->head);
}
void scoped(struct queue *q) {
  {
    guard(mutex)(&q->lock);
    q->head = NULL;
  }
  keep(q->head);
}
)");
  CHECK(Code.usesOf("queue.head") ==
        std::vector<std::string>{
            "always_locked free [queue.lock]", "sometimes_locked write []",
            "wrapper read []", "one_branch address [rcu]",
            "scoped write [queue.lock]", "scoped read []"});
}

TEST_CASE("a field is also found by the macro that names it") {
  Snippet Code(R"(
struct common { int c_state, c_flags; };
struct conn { struct common common; };
#define state common.c_state
int get(struct conn *conn) { return conn->state + conn->common.c_flags; }
void set(struct common *common) { common->c_state = 1; }
)");
  CHECK(Code.usesOf("conn.state") ==
        std::vector<std::string>{"get read []", "set write []"});
  CHECK(Code.usesOf("conn.c_flags").empty());
}

TEST_CASE("a field is guarded almost everywhere but here") {
  std::string Guarded;
  for (int Number = 0; Number < 24; ++Number)
    Guarded += "  c->value = " + std::to_string(Number) + ";\n";
  Snippet Code(R"(
struct counter { struct mutex lock; int value, loose; };
void set(struct counter *c) {
  c->loose = 1;
  mutex_lock(&c->lock);
  c->loose = 2;
)" + Guarded + R"(
  mutex_unlock(&c->lock);
}
static void bare(struct counter *c) {
  c->value = 0; // unguarded-field
  c->loose = 0;
}
static int marked(struct counter *c) { return READ_ONCE(c->value); }
static int asserts(struct counter *c) { lockdep_assert_held(&c->lock); return c->value; }
static void build(void) {
  struct counter *c = kzalloc(sizeof *c, 0);
  c->value = 1;
  keep(c);
}
void users(struct counter *c) { bare(c); marked(c); asserts(c); build(); }
)");
  Code.expect({"unguarded-field"});
  CHECK_THAT(Code.textOf("unguarded-field"),
             has("without counter.lock, which 24 of its 27"));
}
