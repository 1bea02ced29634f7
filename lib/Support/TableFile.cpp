// A file holds each table's rows and then the checksums of their pages, a
// Section for each table, and a Footer. Everything is aligned to 8 bytes.
#include "kreach/Support/TableFile.h"
#include "kreach/Support/Text.h"
#include <cstring>
#include <fcntl.h>
#include <map>
#include <mutex>
#include <sys/mman.h>
#include <sys/stat.h>
#include <utility>
#include <zstd.h>

namespace kreach {
namespace {

struct Section {
  /// Hashes of the table's name and of its pages' checksums.
  uint64_t Name, Contents;
  uint64_t Offset, Size;
  uint64_t IsPacked;
};

struct Footer {
  /// Hashes of the format's name and of the sections.
  uint64_t Format, Checksum;
  uint64_t Sections;
};

/// zstd needs four bytes for a block.
constexpr uint64_t BestRatio = ZSTD_BLOCKSIZE_MAX / 4;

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

struct TableFile::Mapping {
  struct Stored {
    const Section &Place;
    PageSums Pages;
    std::once_flag Unpacking;
    std::unique_ptr<char[]> Unpacked;
    std::optional<PageSums> Plain;

    Stored(const Section &Place, std::string_view Bytes, const uint64_t *Sums)
        : Place(Place), Pages(Bytes, Sums) {}
    void unpack() {
      std::string_view From = Pages.Bytes;
      Pages.verify(0, From.size());
      uint64_t Size = ZSTD_getFrameContentSize(From.data(), From.size());
      if (Size > From.size() * BestRatio)
        reportBadRow();
      Unpacked = std::make_unique_for_overwrite<char[]>(Size);
      thread_local std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> Context(
          ZSTD_createDCtx(), ZSTD_freeDCtx);
      if (ZSTD_decompressDCtx(Context.get(), Unpacked.get(), Size, From.data(),
                              From.size()) != Size)
        reportBadRow();
      Plain.emplace(std::string_view(Unpacked.get(), Size));
    }
  };

  std::string Path;
  void *Address = MAP_FAILED;
  size_t Size = 0;
  uint64_t Checksum = 0;
  std::map<uint64_t, Stored> Tables;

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
      Tables.try_emplace(Part.Name, Part,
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
  Mapping::Stored &One = Found->second;
  if (!One.Place.IsPacked)
    return One.Pages;
  std::call_once(One.Unpacking, [&] { One.unpack(); });
  return *One.Plain;
}

uint64_t TableFile::checksum() const { return Mapped->Checksum; }

void TableFile::verifyAll() const {
  for (const auto &[Name, One] : Mapped->Tables)
    One.Pages.verify(0, One.Pages.Bytes.size());
}

struct TableWriter::Output {
  ReplacingFile File;
  uint64_t Format;
  std::vector<Section> Directory = std::vector<Section>();
  /// Small tables wait here, to be written together.
  std::string Waiting = std::string();
  uint64_t Size = 0;

  void write(std::string_view Bytes) {
    Size += Bytes.size();
    if (Waiting.size() + Bytes.size() <= 256 * KiB) {
      Waiting += Bytes;
      return;
    }
    File.append(std::exchange(Waiting, {}));
    File.append(Bytes);
  }

  void store(std::string_view Name, std::string_view Bytes, bool IsPacked) {
    std::vector<uint64_t> Sums(PageSums::pagesIn(Bytes.size()));
    for (size_t Page = 0; Page < Sums.size(); ++Page)
      Sums[Page] = sumOfPage(Bytes, Page);
    Directory.push_back({hashBytes(Name), hashBytes(bytesOf(Sums)), Size,
                         Bytes.size(), IsPacked});
    write(Bytes);
    write(std::string(padded(Size) - Size, '\0'));
    write(bytesOf(Sums));
  }
};

TableWriter::TableWriter(const fs::path &Path, std::string_view Format)
    : Self(new Output{{Path, Durability::Cache}, hashBytes(Format)}) {}

TableWriter::~TableWriter() = default;

void TableWriter::addBytes(std::string_view Name, std::string_view Bytes) {
  Self->store(Name, Bytes, false);
}

void TableWriter::packBytes(std::string_view Name, std::string_view Bytes) {
  thread_local std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> Context(
      ZSTD_createCCtx(), ZSTD_freeCCtx);
  size_t Size = ZSTD_compressBound(Bytes.size());
  auto Packed = std::make_unique_for_overwrite<char[]>(Size);
  Size = ZSTD_compressCCtx(Context.get(), Packed.get(), Size, Bytes.data(),
                           Bytes.size(), 1);
  if (ZSTD_isError(Size))
    throw Failure("cannot compress a table: {}", ZSTD_getErrorName(Size));
  Self->store(Name, {Packed.get(), Size}, true);
}

void TableWriter::addRestOf(const TableFile &Earlier) {
  for (const auto &[Name, One] : Earlier.Mapped->Tables) {
    if (std::ranges::count(Self->Directory, Name, &Section::Name))
      continue;
    // The checksums go along, so damage still shows when a page is read.
    Self->Directory.emplace_back(One.Place).Offset = Self->Size;
    const char *Start = std::to_address(One.Pages.Bytes.begin());
    Self->write({Start, storedSize(One.Place.Size)});
  }
}

void TableWriter::commit() {
  std::string_view Directory = bytesOf(Self->Directory);
  Self->write(Directory);
  Self->write(bytesOf<Footer>(
      {{Self->Format, hashBytes(Directory), Self->Directory.size()}}));
  Self->File.append(Self->Waiting);
  Self->File.commit();
}

} // namespace kreach
