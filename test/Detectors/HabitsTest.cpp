// The detectors that learn what is usual, and report the odd one out.
#include "Snippet.h"

using namespace kreach::test;

/// \p Count functions with this signature and body.
static std::string repeated(int Count, const std::string &Name,
                            const std::string &Rest) {
  std::string Text = "\n";
  for (int Number = 0; Number < Count; ++Number)
    Text += "int " + Name + std::to_string(Number) + Rest + '\n';
  return Text;
}

TEST_CASE("a pointer is followed without the test that most users make") {
  Snippet(
      R"(
struct item { int value; struct item *peer; };
struct item *open_item(void), *own_item(void);
static int value_of(struct item *item) { return item->value; }
static int value_or_zero(struct item *item) { return item ? item->value : 0; })" +
      repeated(9, "usual", R"((struct item *in) {
  struct item *a = kmalloc(8, 0), *b = open_item(), *c = in->peer;
  return !a || IS_ERR(b) || !c ? -1 : a->value + b->value + c->value;
})") + R"(
int untested(void) {
  struct item *item = kmalloc(8, 0);
  return value_of(item); // unchecked-result
}
int tested_late(void) {
  struct item *item = kmalloc(8, 0);
  item->value = 1; // unchecked-result
  return !item;
}
int tested_by_callee(void) { struct item *item = kmalloc(8, 0); return value_or_zero(item); }
enum { __GFP_NOFAIL = 4 };
int unfailing(void) { struct item *item = kmalloc(8, __GFP_NOFAIL); return item->value; }
int wrong_test(void) {
  struct item *item = open_item();
  return item ? item->value : 0; // unchecked-result
}
int nobody_tests(void) { struct item *item = own_item(); return item->value; }
int field(struct item *in) {
  struct item *peer = in->peer;
  return peer->value; // unchecked-field checked
}
)")
      .expect({"unchecked-result", "unchecked-field"});
}

TEST_CASE("a function is called without the lock that its other calls hold") {
  Snippet(R"(
struct table { struct mutex lock; int size; };
static void grow(struct table *t) { t->size++; })" +
          repeated(6, "usual",
                   "(struct table *t) { mutex_lock(&t->lock); grow(t); "
                   "mutex_unlock(&t->lock); return 0; }") +
          R"(
void bare(struct table *t) {
  grow(t); // unlocked-call
}
void building(void) { struct table *t = kzalloc(8, 0); grow(t); keep(t); }
)")
      .expect({"unlocked-call"});
}

TEST_CASE("a variable is read after a call whose status is thrown away") {
  Snippet("\nint read_register(int *), read_constant(int *);" +
          repeated(13, "usual",
                   "(void) { int v; return read_register(&v) ? -1 : v; }") +
          R"(
int careless(void) {
  int value;
  read_register(&value); // ignored-status
  return value;
}
int with_default(void) { int value = 0; read_register(&value); return value; }
int unused(void) { int value; read_register(&value); return 0; }
int never_fails(void) { int value; read_constant(&value); return value; }
)")
      .expect({"ignored-status"});
}

TEST_CASE("a result that other callers release is leaked") {
  Snippet(R"(
struct sock *table;
static struct sock *find(void) { struct sock *sk = table; sock_hold(sk); return sk; }
static struct sock *peek(void) { return table; })" +
          repeated(3, "usual",
                   "(void) { struct sock *sk = find(); int state = sk->state; "
                   "sock_put(sk); return state; }") +
          R"(
void early(void) {
  struct sock *sk = find();
  if (sk->state)
    return; // error-leak
  sock_put(sk);
}
int borrowed(void) { struct sock *sk = peek(); return sk->state ? -1 : 0; }
)")
      .expect({"error-leak"});
}

TEST_CASE("an index may equal the size of its array, or a count") {
  Snippet(R"(
struct list { int slots[4], *rows; u32 count; };
int by_size(struct list *list, u32 at) {
  if (at > 4) // off-by-one
    return -1;
  return list->slots[at];
}
int right(struct list *list, u32 at) { return at > 3 ? -1 : list->slots[at]; }
int from_one(struct list *list, u32 at) { return at > 4 ? -1 : list->slots[at - 1]; })" +
          repeated(2, "usual",
                   "(struct list *list, u32 at) { return at < list->count ? "
                   "list->rows[at] : 0; }") +
          R"(
int by_count(struct list *list, struct nlattr *attribute) {
  u32 at = nla_get_u32(attribute);
  if (at > list->count) // off-by-one
    return -1;
  return list->rows[at];
}
)")
      .expect({"off-by-one"});
}

TEST_CASE("a teardown waits for some work, and nothing waits for the rest") {
  Snippet Code(R"(
struct device { struct work_struct reset, poll; };
struct tidy { struct work_struct reset, poll; };
void arm(struct device *d, struct tidy *t) {
  schedule_work(&d->reset);
  schedule_work(&d->poll);
  schedule_work(&t->reset);
  schedule_work(&t->poll);
}
void remove_device(struct device *d) {
  cancel_work_sync(&d->reset); // uncancelled-work
}
void stop_tidy(struct tidy *t) { cancel_work_sync(&t->poll); }
void remove_tidy(struct tidy *t) { cancel_work_sync(&t->reset); }
)");
  Code.expect({"uncancelled-work"});
  CHECK_THAT(Code.textOf("uncancelled-work"), has("waits for device.poll"));
}

TEST_CASE("a field that is cleared under a lock is used after the unlock") {
  Snippet(R"(
struct link { struct mutex lock; struct sock *sk, *fixed; };
void detach(struct link *l) { mutex_lock(&l->lock); l->sk = NULL; mutex_unlock(&l->lock); }
int deliver(struct link *l) {
  mutex_lock(&l->lock);
  struct sock *sk = l->sk, *fixed = l->fixed;
  mutex_unlock(&l->lock);
  return fixed->state +
         sk->state; // use-after-unlock
}
int take_over(struct link *l) {
  mutex_lock(&l->lock);
  struct sock *sk = l->sk;
  l->sk = NULL;
  mutex_unlock(&l->lock);
  return sk->state;
}
)")
      .expect({"use-after-unlock"});
}
