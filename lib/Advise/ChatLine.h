// One example of a corpus.
#pragma once

#include "kreach/Support/Json.h"

namespace kreach {

inline std::string chatLine(std::string_view Question,
                            std::string_view Answer) {
  return dumpJson({{"messages",
                    {{{"role", "user"}, {"content", Question}},
                     {{"role", "assistant"}, {"content", Answer}}}}},
                  -1) +
         '\n';
}

} // namespace kreach
