// Reading JSON that people and other programs wrote, where a field may be
// missing or null.
#pragma once

#include "kreach/Support/Browse.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/LooseJson.h"

namespace kreach {

/// \p Default if missing or null. Throws InputError if of another type.
template <typename T = std::string>
T field(const Json &Object, const char *Key, const T &Default = T()) {
  const Json &Value = member(Object, Key);
  try {
    return Value.is_null() ? Default : Value.get<T>();
  } catch (const Json::exception &) {
    throw InputError("\"{}\" has the wrong type", Key);
  }
}

/// A list, or null, which iterates as an empty one.
inline const Json &listField(const Json &Object, const char *Key) {
  const Json &Value = member(Object, Key);
  if (!Value.is_null() && !Value.is_array())
    throw InputError("\"{}\" is not a list", Key);
  return Value;
}

/// The enumerator whose position in \p Names has the member's text.
template <typename Enum, typename List>
Enum enumField(const Json &Object, const char *Key, const List &Names) {
  std::string Text = field(Object, Key);
  auto Found = std::ranges::find(Names, Text);
  if (Found == std::end(Names))
    throw InputError("\"{}\" cannot be \"{}\"", Key, Text);
  return Enum(Found - std::begin(Names));
}

/// The N of a "schema" field "kreach.NAME/N"; 0 without one, as kernel-harness
/// wrote its files. Throws InputError for another name or an N past \p Newest.
unsigned schemaVersion(const Json &Object, std::string_view Name,
                       unsigned Newest);

/// Holds back the first fault in a list that is read an item at a time until
/// the file's format is known, since a later format is the better explanation.
class DeferredError {
public:
  template <typename Work> void attempt(const Work &Run) {
    try {
      if (!First)
        Run();
    } catch (const InputError &) {
      First = std::current_exception();
    }
  }
  void raise() const {
    if (First)
      std::rethrow_exception(First);
  }

private:
  std::exception_ptr First;
};

/// Adds to the end of a file, which is private to the user if it is new.
void appendToFile(const fs::path &Path, std::string_view Bytes, Durability How);

/// The time in UTC.
std::string utcNow();

/// A path or target as one harmless file name: "net__core__dev.c".
std::string flatName(std::string_view Path);

} // namespace kreach
