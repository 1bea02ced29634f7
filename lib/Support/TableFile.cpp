#include "kreach/Support/TableFile.h"
#include "TableFile_generated.h"
#include "kreach/Support/Text.h"
#include <cstring>
#include <fcntl.h>
#include <mutex>
#include <sys/mman.h>
#include <sys/stat.h>

namespace kreach {

void reportBadRow() {
  throw DamagedFile("stored data refers to a row that does not exist; run "
                    "`kreach index --rebuild`");
}

void TableWriter::write(const fs::path &Path, std::string_view Format) const {
  size_t Size = KiB;
  for (const auto &[Name, Bytes] : Sections)
    Size += Name.size() + Bytes.size() + 64;
  if (Size >= FLATBUFFERS_MAX_BUFFER_SIZE)
    throw Failure("{} would pass the limit of 2 GiB; index less with --only",
                  Path.string());

  flatbuffers::FlatBufferBuilder Builder(Size);
  std::vector<flatbuffers::Offset<wire::Section>> Written;
  for (const auto &[Name, Bytes] : Sections) {
    Builder.ForceVectorAlignment(Bytes.size(), 1, 8);
    auto Rows = Builder.CreateVector(
        reinterpret_cast<const uint8_t *>(Bytes.data()), Bytes.size());
    Written.push_back(wire::CreateSection(Builder, Builder.CreateString(Name),
                                          hashBytes(Bytes), Rows));
  }
  auto List = Builder.CreateVector(Written);
  wire::FinishFileBuffer(
      Builder, wire::CreateFile(Builder, Builder.CreateString(Format), List));
  writeFile(Path,
            {reinterpret_cast<const char *>(Builder.GetBufferPointer()),
             Builder.GetSize()},
            Durability::Cache);
}

struct TableFile::Mapping {
  std::string Path;
  void *Address = MAP_FAILED;
  size_t Size = 0;
  const wire::File *Root = nullptr;
  std::mutex Guard;
  std::vector<bool> Verified;

  ~Mapping() {
    if (Address != MAP_FAILED)
      munmap(Address, Size);
  }
};

TableFile::TableFile(const fs::path &Path, std::string_view Format)
    : Mapped(std::make_shared<Mapping>()) {
  Mapped->Path = Path;
  Descriptor File(open(Path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat Status{};
  if (!File || fstat(File.get(), &Status) != 0)
    throw DamagedFile("cannot open {}: {}", Mapped->Path, strerror(errno));
  Mapped->Size = Status.st_size;
  if (Mapped->Size < FLATBUFFERS_MAX_BUFFER_SIZE)
    Mapped->Address =
        mmap(nullptr, Mapped->Size, PROT_READ, MAP_PRIVATE, File.get(), 0);
  if (Mapped->Address == MAP_FAILED)
    throw DamagedFile("{} is empty or cannot be mapped", Mapped->Path);

  flatbuffers::Verifier Verifier(static_cast<uint8_t *>(Mapped->Address),
                                 Mapped->Size);
  if (!wire::VerifyFileBuffer(Verifier))
    throw DamagedFile("{} is damaged or cut short", Mapped->Path);
  Mapped->Root = wire::GetFile(Mapped->Address);
  if (Mapped->Root->format()->string_view() != Format)
    throw DamagedFile("{} was written by another version of kreach",
                      Mapped->Path);
  Mapped->Verified.resize(Mapped->Root->sections()->size());
}

std::string_view TableFile::bytes(std::string_view Name) const {
  const auto &Sections = *Mapped->Root->sections();
  for (uint32_t I = 0; I < Sections.size(); ++I) {
    if (Sections[I]->name()->string_view() != Name)
      continue;
    const auto &Rows = *Sections[I]->rows();
    std::string_view Bytes(reinterpret_cast<const char *>(Rows.data()),
                           Rows.size());
    bool Aligned =
        Bytes.empty() || reinterpret_cast<uintptr_t>(Bytes.data()) % 8 == 0;
    std::lock_guard Lock(Mapped->Guard);
    if (!Mapped->Verified[I] &&
        (!Aligned || hashBytes(Bytes) != Sections[I]->checksum()))
      break;
    Mapped->Verified[I] = true;
    return Bytes;
  }
  throw DamagedFile("{} is damaged (table {})", Mapped->Path, Name);
}

uint64_t TableFile::checksum() const {
  uint64_t Sum = 0;
  for (const wire::Section *Section : *Mapped->Root->sections())
    Sum = mixHash(Sum, Section->checksum());
  return Sum;
}

void TableFile::verifyAll() const {
  for (const wire::Section *Section : *Mapped->Root->sections())
    bytes(Section->name()->string_view());
}

} // namespace kreach
