// A file holds each table's rows and then the checksums of their pages, a
// Section for each table, and a Footer. Everything is aligned to 8 bytes.
#include "kreach/Support/TableFile.h"
#include "kreach/Support/Text.h"
#include <cstring>
#include <fcntl.h>
#include <map>
#include <sys/mman.h>
#include <sys/stat.h>

namespace kreach {
namespace {

struct Section {
  /// Hashes of the table's name and of its pages' checksums.
  uint64_t Name, Contents;
  uint64_t Offset, Size;
};

struct Footer {
  /// Hashes of the format's name and of the sections.
  uint64_t Format, Checksum;
  uint64_t Sections;
};

uint64_t padded(uint64_t Size) { return (Size + 7) / 8 * 8; }
uint64_t storedSize(uint64_t Size) {
  return padded(Size) + PageSums::pagesIn(Size) * sizeof(uint64_t);
}
uint64_t sumOfPage(std::string_view Bytes, size_t Page) {
  return hashBytes(Bytes.substr(Page * PageSums::PageSize, PageSums::PageSize));
}

} // namespace

void reportBadRow() {
  throw DamagedFile("stored data is damaged; run `kreach index --rebuild`");
}

void PageSums::verifyPages(size_t First, size_t Size) const {
  for (size_t Page = First / PageSize; Page < pagesIn(First + Size); ++Page)
    if (!Verified[Page].load(std::memory_order_relaxed)) {
      if (sumOfPage(Bytes, Page) != Sums[Page])
        reportBadRow();
      Verified[Page] = true;
    }
  if (Size && Size == Bytes.size())
    Complete = true;
}

void TableWriter::write(const fs::path &Path, std::string_view Format) {
  size_t Size = sizeof(Footer);
  for (const auto &[Name, Bytes] : Sections)
    Size += storedSize(Bytes.size()) + sizeof(Section);
  std::string File;
  File.reserve(Size);
  std::vector<Section> Directory;
  for (auto &[Name, Stored] : Sections) {
    std::string Bytes = std::move(Stored);
    std::vector<uint64_t> Sums(PageSums::pagesIn(Bytes.size()));
    for (size_t Page = 0; Page < Sums.size(); ++Page)
      Sums[Page] = sumOfPage(Bytes, Page);
    Directory.push_back(
        {hashBytes(Name), hashBytes(bytesOf(Sums)), File.size(), Bytes.size()});
    File += Bytes;
    File.resize(padded(File.size()));
    File += bytesOf(Sums);
  }
  Sections.clear();
  File += bytesOf(Directory);
  File += bytesOf<Footer>(
      {{hashBytes(Format), hashBytes(bytesOf(Directory)), Directory.size()}});
  writeFile(Path, File, Durability::Cache);
}

struct TableFile::Mapping {
  std::string Path;
  void *Address = MAP_FAILED;
  size_t Size = 0;
  uint64_t Checksum = 0;
  std::map<uint64_t, PageSums> Tables;

  template <typename T> const T *at(size_t Offset) const {
    return reinterpret_cast<const T *>(static_cast<char *>(Address) + Offset);
  }

  /// False if the file is not whole.
  bool readDirectory(const Footer &Last) {
    size_t End = Size - sizeof(Footer);
    if (Last.Sections > End / sizeof(Section))
      return false;
    End -= Last.Sections * sizeof(Section);
    Checksum = hashBytes({at<char>(End), Last.Sections * sizeof(Section)});
    for (const Section &Part : std::span(at<Section>(End), Last.Sections)) {
      if (Part.Offset % 8 || Part.Offset > End || Part.Size > End ||
          storedSize(Part.Size) > End - Part.Offset)
        return false;
      Tables.try_emplace(Part.Name,
                         std::string_view(at<char>(Part.Offset), Part.Size),
                         at<uint64_t>(Part.Offset + padded(Part.Size)));
    }
    return Checksum == Last.Checksum;
  }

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
  size_t Size = Mapped->Size = Status.st_size;
  Mapped->Address = mmap(nullptr, Size, PROT_READ, MAP_PRIVATE, File.get(), 0);
  if (Mapped->Address == MAP_FAILED)
    throw DamagedFile("{} is empty or cannot be mapped", Mapped->Path);
  const Footer *Last = Size < sizeof(Footer) || Size % 8
                           ? nullptr
                           : Mapped->at<Footer>(Size - sizeof(Footer));
  if (!Last || !Mapped->readDirectory(*Last))
    throw DamagedFile("{} is damaged, or from another version of kreach",
                      Mapped->Path);
  if (Last->Format != hashBytes(Format))
    throw DamagedFile("{} was written by another version of kreach",
                      Mapped->Path);
}

const PageSums &TableFile::find(std::string_view Name) const {
  auto Found = Mapped->Tables.find(hashBytes(Name));
  if (Found == Mapped->Tables.end())
    throw DamagedFile("{} is damaged (table {})", Mapped->Path, Name);
  return Found->second;
}

uint64_t TableFile::checksum() const { return Mapped->Checksum; }

void TableFile::verifyAll() const {
  for (const auto &[Name, Stored] : Mapped->Tables)
    Stored.verify(0, Stored.Bytes.size());
}

} // namespace kreach
