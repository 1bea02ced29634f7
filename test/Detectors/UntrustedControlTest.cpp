#include "Snippet.h"

using namespace kreach::test;

TEST_CASE("an untrusted value is a divisor, a loop's count or its step") {
  Snippet(R"(
struct record { u8 length, type; };
struct list { int slots[8]; };
int divide(struct nlattr *attribute) {
  int rate = nla_get_u32(attribute), other = nla_get_u32(attribute);
  if (!other)
    return 100 / (rate + 1);
  return 100 / other +
         100 / rate; // untrusted-divisor
}
void count(struct list *list, struct nlattr *attribute) {
  u32 wanted = nla_get_u32(attribute);
  for (u32 i = 0; i < wanted; i++) // untrusted-count
    list->slots[i] = 0;
  for (u32 i = 0; i < wanted && i < 8; i++)
    list->slots[i] = 0;
  for (u32 i = 0; i < wanted; i++)
    step();
}
void walk(struct sk_buff *skb, int end) {
  for (int at = 0; at < end;) {
    struct record *record = (void *)(skb->data + at);
    at += record->length; // endless-loop
  }
  for (int at = 0; at < end;) {
    struct record *record = (void *)(skb->data + at);
    if (record->length < 2)
      break;
    at += record->length;
  }
}
void collect(struct list *list, struct sk_buff *skb, int end) {
  int found = 0;
  for (int at = 0; at < end; found++) {
    struct record *record = (void *)(skb->data + at);
    list->slots[found] = record->type; // untrusted-count
    at += record->length + 2;
  }
}
)")
      .expect({"untrusted-divisor", "untrusted-count", "endless-loop"});
}

TEST_CASE("a mask, a validator and an allocation each bound a value, or not") {
  Snippet(R"(
struct iphdr { u8 slot, other; };
struct table { int rows[8]; };
static int is_valid(struct iphdr *h) { return h->slot < 8; }
static int handle(struct table *t, struct sk_buff *skb) {
  struct iphdr *h = (void *)skb->data;
  t->rows[h->slot] = 1; // untrusted-index checked
  t->rows[h->other & 7] = 1;
  t->rows[h->other & 15] = 1; // untrusted-index
  return t->rows[h->other]; // untrusted-index
}
int receive(struct table *t, struct sk_buff *skb) {
  return is_valid((void *)skb->data) ? handle(t, skb) : -1;
}
void own_room(struct nlattr *attribute, char *other) {
  u32 length = nla_get_u32(attribute);
  memset(other, 0, length); // untrusted-length
  char *room = kmalloc(length, 0);
  memset(room, 0, length); // untrusted-length checked
}
)")
      .expect({"untrusted-index", "untrusted-length"});
}

TEST_CASE("the check in a hardened memcpy is no bound") {
  Snippet(R"(
static inline int fits(size_t length, size_t room) { return length <= room; }
#define memcpy(to, from, n) ({ size_t _n = (n); fits(_n, -1); __builtin_memcpy(to, from, _n); })
void copy(char *to, struct nlattr *attribute) {
  u32 length = nla_get_u32(attribute);
  memcpy(to, attribute, length); // untrusted-length
}
)")
      .expect({"untrusted-length"});
}

TEST_CASE("an array that a copy fills in part goes out whole") {
  Snippet(R"(
struct address { char bytes[32]; };
void partly(void __user *to, char *from, u32 length) {
  struct address out;
  memcpy(out.bytes, from, length);
  copy_to_user(to, &out, sizeof out); // uninitialised-copy
}
void wholly(void __user *to, char *from) {
  struct address out;
  memcpy(out.bytes, from, 32);
  copy_to_user(to, &out, sizeof out);
}
)")
      .expect({"uninitialised-copy"});
}
