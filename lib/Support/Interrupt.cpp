#include "kreach/Support/Interrupt.h"
#include <atomic>
#include <csignal>
#include <llvm/ADT/STLExtras.h>
#include <mutex>
#include <semaphore.h>
#include <thread>

namespace kreach {
namespace {

struct CleanUps {
  std::recursive_mutex Guard;
  std::vector<const std::function<void()> *> Pending;
};

/// Never destroyed: a signal may come while the program exits.
CleanUps &cleanUps() {
  static auto *All = new CleanUps;
  return *All;
}

sem_t Interrupted;
std::atomic<int> CaughtSignal;

void noteSignal(int Signal) {
  CaughtSignal = Signal;
  sem_post(&Interrupted);
}

void cleanUpAndDie() {
  while (sem_wait(&Interrupted) != 0) {
  }
  cleanUps().Guard.lock();
  // A copy, because a clean-up that writes a file adds one of its own.
  auto Pending = cleanUps().Pending;
  for (const std::function<void()> *CleanUp : llvm::reverse(Pending)) {
    try {
      (*CleanUp)();
    } catch (const std::exception &) {
      continue;
    }
  }
  std::raise(CaughtSignal);
}

} // namespace

void handleInterrupts() {
  sem_init(&Interrupted, 0, 0);
  std::thread(cleanUpAndDie).detach();
  for (int Signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction Action{};
    // A signal that is ignored, as under nohup, stays so.
    if (sigaction(Signal, nullptr, &Action) != 0 ||
        Action.sa_handler != SIG_DFL)
      continue;
    Action.sa_handler = noteSignal;
    Action.sa_flags = int(SA_RESTART | SA_RESETHAND);
    sigaction(Signal, &Action, nullptr);
  }
}

OnInterrupt::OnInterrupt(std::function<void()> CleanUp)
    : CleanUp(std::move(CleanUp)) {
  std::lock_guard Lock(cleanUps().Guard);
  cleanUps().Pending.push_back(&this->CleanUp);
}

OnInterrupt::~OnInterrupt() {
  std::lock_guard Lock(cleanUps().Guard);
  std::erase(cleanUps().Pending, &CleanUp);
}

} // namespace kreach
