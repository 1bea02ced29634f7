#include "Fields.h"
#include <ctime>

namespace kreach {

unsigned schemaVersion(const Json &Object, std::string_view Name,
                       unsigned Newest) {
  if (!Object.is_object())
    throw InputError("it is not a JSON object");
  std::string Schema = field(Object, "schema");
  if (Schema.empty())
    return 0;
  for (unsigned Version = 1; Version <= Newest; ++Version)
    if (Schema == fmt::format("kreach.{}/{}", Name, Version))
      return Version;
  throw InputError("its format is {}, and this kreach reads up to kreach.{}/{}",
                   Schema, Name, Newest);
}

std::string utcNow(const char *Format) {
  std::time_t Now = std::time(nullptr);
  std::tm Parts;
  char Text[64];
  return {Text, strftime(Text, sizeof Text, Format, gmtime_r(&Now, &Parts))};
}

std::string flatName(std::string_view Path) {
  std::string Name;
  for (unsigned char C : Path.substr(0, 100))
    if (C == '/')
      Name += "__";
    else
      Name += isalnum(C) || C == '.' || C == '-' ? char(C) : '_';
  return Name;
}

} // namespace kreach
