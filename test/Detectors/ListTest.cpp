#include "Snippet.h"

using kreach::test::Snippet;

static const std::string Lists = R"(
struct list_head { struct list_head *next; };
struct item { struct sock sock; struct list_head link; int id; };
struct table { struct mutex lock; struct list_head items; struct item *best; };
#define entry(p) ((struct item *)((char *)(p) - __builtin_offsetof(struct item, link)))
#define list_for_each_entry(p, head) for (p = entry((head)->next); &p->link != (head); p = entry(p->link.next))
#define list_for_each_entry_rcu(p, head) list_for_each_entry(p, head)
void list_add(struct list_head *, struct list_head *), list_del(struct list_head *);
void list_add_rcu(struct list_head *, struct list_head *), list_del_rcu(struct list_head *);
void synchronize_rcu(void);
)";

TEST_CASE("a list or a pointer is used without the lock of its writers") {
  Snippet(Lists + R"(
void adds(struct table *t, struct item *i) {
  mutex_lock(&t->lock);
  list_add(&i->link, &t->items);
  t->best = NULL;
  mutex_unlock(&t->lock);
}
int counts(struct table *t) {
  struct item *i;
  int n = 0;
  mutex_lock(&t->lock);
  list_for_each_entry(i, &t->items)
    n += t->best->id;
  mutex_unlock(&t->lock);
  return n;
}
int races(struct table *t) {
  struct item *i;
  int n = 0;
  list_for_each_entry(i, &t->items) // unlocked-list
    n++;
  return t->best ? t->best->id : n; // racy-pointer
}
int calls(struct table *t) { return races(t) + counts(t); }
)")
      .expect({"unlocked-list", "racy-pointer"});
}

TEST_CASE("a list for RCU is treated as a plain one") {
  Snippet(Lists + R"(
void adds(struct table *t, struct item *i) { list_add_rcu(&i->link, &t->items); }
void poisons(struct item *i) {
  list_del(&i->link); // rcu-unlink
}
void frees_at_once(struct item *i) {
  list_del_rcu(&i->link);
  kfree(i); // rcu-unlink
}
void waits(struct item *i) {
  list_del_rcu(&i->link);
  synchronize_rcu();
  kfree(i);
}
void reads(struct table *t) {
  struct item *i;
  rcu_read_lock();
  list_for_each_entry_rcu(i, &t->items)
    step();
  list_for_each_entry(i, &t->items) // rcu-unlink
    step();
  rcu_read_unlock();
}
)")
      .expect({"rcu-unlink"});
}

TEST_CASE("an entry outlives the lock of its list") {
  Snippet(Lists + R"(
struct item *holds(struct table *t) {
  struct item *i;
  mutex_lock(&t->lock);
  list_for_each_entry(i, &t->items)
    if (i->id) {
      sock_hold(&i->sock);
      break;
    }
  mutex_unlock(&t->lock);
  return i;
}
struct item *finds(struct table *t) {
  struct item *i;
  mutex_lock(&t->lock);
  list_for_each_entry(i, &t->items)
    if (i->id)
      break;
  mutex_unlock(&t->lock);
  return i; // unreferenced-result
}
void goes_on(struct table *t) {
  struct item *i;
  mutex_lock(&t->lock);
  list_for_each_entry(i, &t->items) {
    mutex_unlock(&t->lock); // unlocked-walk
    step();
    mutex_lock(&t->lock);
  }
  mutex_unlock(&t->lock);
}
void starts_again(struct table *t) {
  struct item *i;
again:
  mutex_lock(&t->lock);
  list_for_each_entry(i, &t->items)
    if (i->id) {
      mutex_unlock(&t->lock);
      step();
      goto again;
    }
  mutex_unlock(&t->lock);
}
)")
      .expect({"unreferenced-result", "unlocked-walk"});
}
