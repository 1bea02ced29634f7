#include "Fields.h"
#include <ctime>
#include <fcntl.h>
#include <fstream>
#include <unistd.h>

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

Json readJsonWithList(const fs::path &File, size_t Limit, std::string_view Key,
                      const std::function<void(const Json &)> &Take) {
  // A small file may have been through an editor.
  constexpr size_t Small = 4 * MiB, MaxKeys = 4096;
  std::error_code Error;
  if (size_t Size = fs::file_size(File, Error);
      Error || Size <= Small || Size > Limit) {
    Json Root = readJson(File, Limit);
    if (const Json &List = member(Root, Key); List.is_array())
      std::ranges::for_each(List, Take);
    return Root;
  }
  bool InList = false;
  std::vector<size_t> Keys(MaxJsonDepth + 2);
  std::ifstream Stream(File);
  try {
    return Json::parse(Stream, [&](int Depth, Json::parse_event_t Event,
                                   Json &Value) {
      using enum Json::parse_event_t;
      if (size_t(Depth) > MaxJsonDepth ||
          (Event == key && ++Keys[Depth] > MaxKeys))
        throw InputError("{} nests deeper than the limit of {} levels, or has "
                         "an object with more than {} keys",
                         File.string(), MaxJsonDepth, MaxKeys);
      if (Event == object_start)
        Keys[Depth + 1] = 0;
      if (Depth == 1 && Event == key)
        InList = Value == Key;
      if (!InList || Depth != 2 || Event != object_end)
        return true;
      Take(Value);
      return false;
    });
  } catch (const Json::exception &Why) {
    throw InputError("{} is not valid JSON ({:.200}); correct it or write it "
                     "again",
                     File.string(), Why.what());
  }
}

void appendToFile(const fs::path &Path, std::string_view Bytes,
                  Durability How) {
  // Like any other write, it does not begin once the program is interrupted.
  OnInterrupt Barrier([] {});
  makePrivateDirectories(Path.parent_path());
  Descriptor File(open(Path.c_str(),
                       O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC,
                       0600));
  if (!File ||
      write(File.get(), Bytes.data(), Bytes.size()) != std::ssize(Bytes) ||
      (How == Durability::Synced && fsync(File.get()) != 0))
    throw Failure("cannot write {}: {}; check that the disk has space and that "
                  "the file is yours",
                  Path.string(), strerror(errno));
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
