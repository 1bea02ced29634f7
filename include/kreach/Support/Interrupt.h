// Cleaning up after Ctrl-C, SIGTERM and SIGHUP.
#pragma once

#include <functional>

namespace kreach {

/// From here on, those signals run the clean-ups, newest first, and then end
/// the program as they would have. A second signal ends it at once.
void handleInterrupts();

/// A clean-up that applies while this object lives. It runs on a thread of its
/// own. Meanwhile every other thread stops for good as soon as it writes a
/// file, or starts or ends a child, so nothing is recorded about work that the
/// interrupt cut short. A clean-up must therefore wait for no lock that such a
/// thread may hold.
class OnInterrupt {
public:
  explicit OnInterrupt(std::function<void()> CleanUp);
  OnInterrupt(const OnInterrupt &) = delete;
  OnInterrupt &operator=(const OnInterrupt &) = delete;
  ~OnInterrupt();

private:
  std::function<void()> CleanUp;
};

} // namespace kreach
