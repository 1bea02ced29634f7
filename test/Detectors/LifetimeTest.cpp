#include "Snippet.h"

using namespace kreach::test;

TEST_CASE("an object is used after it is freed, put or handed off") {
  Snippet(R"(
struct item { struct item *next; int value; };
static void destroy(struct item *item) { if (item) kfree(item); }
static void maybe_destroy(struct item *item) { if (step()) kfree(item); }
int direct(struct item *item) {
  destroy(item);
  return item->value; // use-after-free
}
int perhaps(struct item *item) { maybe_destroy(item); return item->value; }
void all(struct item *item) {
  while (item) {
    struct item *next = item->next;
    kfree(item);
    item = next;
  }
}
int correlated(struct item *item, int failed) {
  if (failed)
    kfree(item);
  step();
  return failed ? 0 : item->value;
}
int put(struct sock *sk) {
  sock_put(sk);
  return sk->state; // use-after-put checked
}
struct sock *find(void);
int put_own(void) {
  struct sock *sk = find();
  sock_put(sk);
  return sk->state; // use-after-put
}
static int value_at(int *where) { return *where; }
int by_callee(struct item *item) {
  kfree(item);
  return value_at(&item->value); // use-after-free
}
int balanced(struct sock *sk) { sock_hold(sk); sock_put(sk); return sk->state; }
int timers(struct sock *sk) { if (del_timer(sk)) sock_put(sk); return sk->state; }
int waits(struct sk_buff *skb) { netif_rx(skb); wait_for_completion(0); return skb->len; }
int deliver(struct sk_buff *skb) {
  netif_rx(skb);
  return skb->len; // use-after-handoff
}
int deliver_later(struct sk_buff *skb) { int length = skb->len; netif_rx(skb); return length; }
)")
      .expect({"use-after-free", "use-after-put", "use-after-handoff"});
}

TEST_CASE("an object found under RCU is used after the unlock") {
  Snippet(R"(
struct sock *shared;
int late(void) {
  rcu_read_lock();
  struct sock *sk = rcu_dereference(shared);
  rcu_read_unlock();
  return sk->state; // use-after-unlock
}
int inside(void) {
  rcu_read_lock();
  struct sock *sk = rcu_dereference(shared);
  int state = sk->state;
  rcu_read_unlock();
  return state;
}
static void sometimes_unlocks(void) { if (step()) rcu_read_unlock(); }
int nested(void) {
  rcu_read_lock();
  struct sock *sk = rcu_dereference(shared);
  sometimes_unlocks();
  return sk->state;
}
int claimed(void) {
  rcu_read_lock();
  struct sock *sk = rcu_dereference(shared);
  sk->state++;
  rcu_read_unlock();
  return sk->state;
}
int pinned(void) {
  rcu_read_lock();
  struct sock *sk = rcu_dereference(shared);
  sock_hold(sk);
  rcu_read_unlock();
  return sk->state;
}
)")
      .expect({"use-after-unlock"});
}

TEST_CASE("an error path leaves a freed field set") {
  Snippet(R"(
struct device { char *name; };
int dangles(struct device *device) {
  if (!step())
    return 0;
  kfree(device->name); // dangling-field
  return -12;
}
int cleans_up(struct device *device) {
  int error = dangles(device);
  if (error)
    kfree(device->name), device->name = NULL;
  return error;
}
int nobody_cleans_up(struct device *device) {
  kfree(device->name); // dangling-field checked
  return -12;
}
int clears(struct device *device) { kfree(device->name); device->name = NULL; return -12; }
int ends(struct device *device) { kfree(device->name); kfree(device); return -12; }
void destructor(struct device *device) { kfree(device->name); }
)")
      .expect({"dangling-field"});
}

TEST_CASE("an error path leaks or drops twice") {
  Snippet(R"(
int leaks(void __user *from) {
  char *buffer = kmalloc(8, 0);
  if (!buffer)
    return -12;
  if (copy_from_user(buffer, from, 8))
    return -14; // error-leak
  kfree(buffer);
  return 0;
}
int unwinds(char **result) {
  int error = -12;
  char *buffer = kmalloc(8, 0);
  if (!buffer)
    goto out;
  error = step();
  if (error < 0)
    goto free;
  *result = buffer;
  return step() ? -1 : 0;
free:
  kfree(buffer);
out:
  return error;
}
static char *kept;
static int borrows(char *buffer) { return buffer[0]; }
static int keeps(char *buffer) { kept = buffer; return 0; }
int lent(void) {
  char *first = kmalloc(8, 0);
  if (first && keeps(first))
    return -22;
  char *second = kmalloc(8, 0);
  if (second && borrows(second))
    return -22; // error-leak
  kfree(second);
  return 0;
}
int by_status(void) {
  int status = 0;
  char *buffer = kmalloc(8, 0);
  if (step())
    keep(buffer);
  else
    status = -11;
  if (status == -11)
    kfree(buffer);
  return status;
}
void twice(char *buffer) {
  if (step()) {
    kfree(buffer);
    goto out;
  }
  step();
out:
  kfree(buffer); // double-drop
}
void once(char *buffer) {
  if (step()) {
    kfree(buffer);
    buffer = NULL;
  }
  kfree(buffer);
}
)")
      .expect({"error-leak", "double-drop"});
}

TEST_CASE("an object is freed while its work can still run") {
  Snippet Code(R"(
struct poller { struct work_struct work; };
void kick(struct poller *poller) { schedule_work(&poller->work); }
void hasty(struct poller *poller) {
  kfree(poller); // free-while-armed
}
static void stop(struct poller *poller) { cancel_work_sync(&poller->work); }
static void release(struct poller *poller) { kfree(poller); }
void careful(struct poller *poller) { stop(poller); release(poller); }
void drained(struct poller *poller) { destroy_workqueue(0); kfree(poller); }
struct link { struct work_struct down; };
void link_up(struct link *link) { schedule_work(&link->down); }
void link_close(struct link *link) { cancel_work_sync(&link->down); }
void link_free(struct link *link) { kfree(link); }
struct player { struct work_struct play; };
void play(struct player *player) { schedule_work(&player->play); }
void player_free(struct player *player) { kfree(player); } // free-while-armed
void never_started(void) {
  struct poller *poller = kzalloc(sizeof *poller, 0);
  kfree(poller);
}
)");
  Code.expect({"free-while-armed"});
  CHECK_THAT(Code.textOf("free-while-armed"),
             has("kick: schedule_work arms poller.work"));
}
