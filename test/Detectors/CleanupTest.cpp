#include "Snippet.h"

using kreach::test::Snippet;

TEST_CASE("an exit skips the clean-up of an earlier one") {
  Snippet(R"(
struct ring { int size; } *ring_make(void);
struct card { struct ring *ring; int shared; };
void ring_destroy(struct ring *), card_remove(struct card *);
int forgets(struct card *card) {
  card->ring = ring_make();
  if (step()) {
    ring_destroy(card->ring);
    return -1;
  }
  if (step())
    return -2; // skipped-cleanup
  return 0;
}
int unwinds(struct card *card) {
  card->ring = ring_make();
  if (step())
    goto fail;
  if (step())
    goto fail;
  return 0;
fail:
  ring_destroy(card->ring);
  return -1;
}
int decides(struct card *card) {
  card->ring = ring_make();
  if (step()) {
    ring_destroy(card->ring);
    return -1;
  }
  if (!step())
    return 0;
  if (card->shared)
    ring_destroy(card->ring);
  return -2;
}
static void undo_free(struct card *card) { ring_destroy(card->ring); }
int delegates(struct card *card) {
  card->ring = ring_make();
  if (step()) {
    ring_destroy(card->ring);
    return -1;
  }
  if (!step())
    return 0;
  undo_free(card);
  return -2;
}
)")
      .expect({"skipped-cleanup"});
}

TEST_CASE("a callback can return without the reference that it was given") {
  Snippet(R"(
struct link { struct sock sock; struct work_struct work; int up; };
#define link_of(w) ((struct link *)((char *)(w) - __builtin_offsetof(struct link, work)))
void forgets(struct work_struct *work) {
  struct link *link = link_of(work);
  if (!link->up)
    return; // skipped-cleanup
  step();
  sock_put(&link->sock);
}
void retries(struct work_struct *work) {
  struct link *link = link_of(work);
  if (!link->up) {
    queue_work_on(0, 0, work);
    return;
  }
  sock_put(&link->sock);
}
)")
      .expect({"skipped-cleanup"});
}

TEST_CASE("a failure does not undo a call that other callers undo") {
  Snippet(R"(
int bus_register(void *), bell_register(void *);
void bus_unregister(void *), bell_unregister(void *);
#define CAREFUL(name) int name(void *p) { \
  if (bus_register(p)) return -1; \
  if (step()) { bus_unregister(p); return -2; } \
  return 0; }
CAREFUL(one) CAREFUL(two) CAREFUL(three) CAREFUL(four) CAREFUL(five) CAREFUL(six)
int forgets(void *p) {
  int error = bus_register(p);
  if (error)
    return error;
  if (step())
    return -2; // unpaired-call
  return 0;
}
static int leaves_it(void *p) {
  if (bus_register(p))
    return -1;
  if (step())
    return -2; // unpaired-call checked
  return 0;
}
void cleans_up(void *p) { if (leaves_it(p)) bus_unregister(p); }
int has_no_habit(void *p) {
  if (bell_register(p))
    return -1;
  return step() ? -2 : 0;
}
void rings(void *p) { bell_unregister(p); }
)")
      .expect({"unpaired-call"});
}

TEST_CASE("a result that nearly all callers release is never released") {
  Snippet(R"(
struct sock *make(void) { return kmalloc(4, 0); }
struct sock *last;
void show(struct sock *s) { last = s; }
void a(void) { struct sock *s = make(); show(s); sock_put(s); }
void b(void) { struct sock *s = make(); show(s); sock_put(s); }
void c(void) { struct sock *s = make(); show(s); sock_put(s); }
void d(void) { struct sock *s = make(); show(s); sock_put(s); }
void e(void) { struct sock *s = make(); show(s); sock_put(s); }
void f(void) { struct sock *s = make(); show(s); sock_put(s); }
void forgets(void) {
  struct sock *s = make();
  show(s);
} // error-leak
)")
      .expect({"error-leak"});
}
