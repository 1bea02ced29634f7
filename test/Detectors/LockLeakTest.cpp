#include "Snippet.h"

TEST_CASE("a path returns with a lock that the function took") {
  kreach::test::Snippet(R"(
struct mutex big;
int forgets(void) {
  mutex_lock(&big);
  if (step())
    return -1; // lock-leak
  mutex_unlock(&big);
  return 0;
}
int correlated(int shared) {
  if (shared)
    mutex_lock(&big);
  step();
  if (shared)
    mutex_unlock(&big);
  return 0;
}
struct mutex *lock_of(void);
void by_pointer(int shared) {
  struct mutex *lock = NULL;
  if (shared) {
    lock = lock_of();
    mutex_lock(lock);
  }
  step();
  if (lock)
    mutex_unlock(lock);
}
static int fails_unlocked(void) {
  mutex_unlock(&big);
  if (step())
    return -1;
  mutex_lock(&big);
  return 0;
}
int delegates(void (*done)(void)) {
  mutex_lock(&big);
  if (step())
    return done(), -1;
  if (fails_unlocked())
    return -1;
  mutex_unlock(&big);
  return 0;
}
int yields(void) { mutex_unlock(&big); step(); mutex_lock(&big); return 0; }
int begins(void) {
  mutex_lock(&big);
  return step(); // returns-locked
}
)")
      .expect({"lock-leak", "returns-locked"});
}
