#include "Fields.h"
#include "kreach/Support/Dates.h"
#include <ctime>
#include <fcntl.h>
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

std::string utcNow() { return formatTime(std::time(nullptr)); }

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
