// A few lines of C, indexed and then asked about through the real program.
#pragma once

#include "Schemas.h"
#include "TinyKernel.h"
#include "kreach/Support/Text.h"

namespace kreach::test {

class Asked : public TinyKernel {
public:
  /// main.c holds \p Source, with the stand-ins below and its own line numbers.
  explicit Asked(const std::string &Source, const std::string &OtherFile = "")
      : TinyKernel({{"include/api.h", StandIns},
                    {"main.c", "#include <api.h>" + Source},
                    {"other.c", "#include <api.h>\n" + OtherFile}}) {
    index();
  }

  /// The answer as JSON, which must follow the command's schema.
  Json answer(const std::vector<std::string> &Arguments) const {
    Json Answer = ask(Arguments);
    CHECK(violationOf(Arguments[0], Answer) == "");
    return Answer;
  }

  /// " [a, b]" for the locks of a call or a use; empty if it has none.
  static std::string locksOf(const Json &Item) {
    std::vector<std::string> Locks = Item["locks"];
    return Locks.empty() ? "" : " [" + join(Locks, ", ") + "]";
  }

private:
  static constexpr const char *StandIns = R"(
#define NULL ((void *)0)
struct mutex { int owner; };
struct list_head { struct list_head *next; };
typedef struct { int counter; } atomic_t;
struct kref { atomic_t refs; };
struct work_struct { void (*func)(struct work_struct *); };
void mutex_lock(struct mutex *), mutex_unlock(struct mutex *);
int mutex_trylock(struct mutex *), mutex_lock_interruptible(struct mutex *);
void rcu_read_lock(void), rcu_read_unlock(void);
int queue_work_on(int, void *, struct work_struct *);
void *ERR_PTR(long);
_Bool IS_ERR(const void *);
#define __alloc_size(n)
void *kzalloc(unsigned long, int) __alloc_size(1);
void kfree(const void *);
void list_add(struct list_head *, struct list_head *), list_del(struct list_head *);
void atomic_inc(atomic_t *), atomic_add(int, atomic_t *), atomic_set(atomic_t *, int);
int atomic_read(const atomic_t *), atomic_dec_and_test(atomic_t *);
void set_bit(int, unsigned long *);
void kref_get(struct kref *);
int kref_put(struct kref *, void (*)(struct kref *));
int step(void);
void keep(void *);
)";
};

} // namespace kreach::test
