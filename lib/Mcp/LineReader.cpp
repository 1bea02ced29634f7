#include "LineReader.h"
#include <poll.h>
#include <unistd.h>
#include <utility>

namespace kreach {

void LineReader::readMore() {
  char Buffer[64 * KiB];
  ssize_t Count = TEMP_FAILURE_RETRY(read(From, Buffer, sizeof Buffer));
  Closed = Count <= 0;
  for (char C : std::string_view(Buffer, Closed ? 0 : Count))
    if (C == '\n')
      Whole.push_back(std::exchange(Begun, {}));
    else if (Begun.size() <= Limit)
      Begun += C;
  if (Closed && !Begun.empty())
    Whole.push_back(std::exchange(Begun, {}));
}

std::optional<std::string> LineReader::next(int Milliseconds) {
  pollfd Input{From, POLLIN};
  while (Whole.empty() && !Closed &&
         TEMP_FAILURE_RETRY(poll(&Input, 1, Milliseconds)))
    readMore();
  if (Whole.empty())
    return std::nullopt;
  std::string Line = std::move(Whole.front());
  Whole.pop_front();
  return Line;
}

} // namespace kreach
