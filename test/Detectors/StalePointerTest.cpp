#include "Snippet.h"

using namespace kreach::test;

TEST_CASE("a pointer into a packet is followed after the bytes may move") {
  Snippet(R"(
struct header { u8 type; };
int pskb_expand_head(struct sk_buff *);
static struct header *header_of(struct sk_buff *skb) { return (void *)(skb->data + 2); }
static int make_room(struct sk_buff *skb) { return step() ? pskb_expand_head(skb) : 0; }
int stale(struct sk_buff *skb) {
  struct header *header = header_of(skb);
  if (make_room(skb))
    return -1;
  return header->type; // stale-pointer
}
int reloaded(struct sk_buff *skb) {
  struct header *header = header_of(skb);
  if (header->type && make_room(skb))
    return -1;
  header = header_of(skb);
  return header->type;
}
int another_packet(struct sk_buff *skb, struct sk_buff *reply) {
  struct header *header = header_of(skb);
  make_room(reply);
  return header->type;
}
void lent(struct sk_buff *skb) {
  u8 *type = &header_of(skb)->type;
  make_room(skb);
  keep(type); // stale-pointer
}
)")
      .expect({"stale-pointer"});
}
