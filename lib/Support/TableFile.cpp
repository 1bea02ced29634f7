// A file holds each table's rows and then the checksums of their pages, a
// Section for each table, and a Footer. Everything is aligned to 8 bytes.
#include "kreach/Support/TableFile.h"
#include "kreach/Support/Compression.h"
#include "kreach/Support/Parallel.h"
#include "kreach/Support/Text.h"
#include <cstring>
#include <fcntl.h>
#include <map>
#include <mutex>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utility>

namespace kreach {
namespace {

enum class Packing : uint64_t {
  No,
  Whole,
  /// The size of the rows, where each page's frame ends, and the frames.
  ByPage
};

struct Section {
  /// Hashes of the table's name and of its pages' checksums.
  uint64_t Name, Contents;
  uint64_t Offset, Size;
  Packing Packed;
};

struct Footer {
  /// Hashes of the format's name and of the sections.
  uint64_t Format, Checksum;
  uint64_t Sections;
};

/// Mapping and unmapping a smaller file costs more than reading it.
constexpr size_t SmallestMapped = 128 * KiB;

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
    if (!Verified[Page].load(std::memory_order_acquire)) {
      if (Fill)
        Fill(Page);
      else if (sumOfPage(Bytes, Page) != Sums[Page])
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
    std::vector<std::once_flag> Filled;
    std::optional<PageSums> Plain;

    Stored(const Section &Place, std::string_view Bytes, const uint64_t *Sums)
        : Place(Place), Pages(Bytes, Sums) {}
    ~Stored() {
      if (Plain && !Filled.empty())
        munmap(const_cast<char *>(Plain->Bytes.data()), Plain->Bytes.size());
    }

    void unpackWhole() {
      Pages.verify(0, Pages.Bytes.size());
      size_t Size = expandedSize(Pages.Bytes);
      Unpacked = std::make_unique_for_overwrite<char[]>(Size);
      expand(Pages.Bytes, {Unpacked.get(), Size});
      Plain.emplace(std::string_view(Unpacked.get(), Size));
    }

    /// The pages that are never read take no memory.
    void unpackLazily() {
      Table<uint64_t> Words(Pages);
      size_t Size = Words[0], Count = PageSums::pagesIn(Size);
      if (!Size || Size / PageSums::PageSize >= Words.size())
        reportBadRow();
      void *Room = mmap(nullptr, Size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
      if (Room == MAP_FAILED)
        throw std::bad_alloc();
      std::span Rows(static_cast<char *>(Room), Size);
      Filled = std::vector<std::once_flag>(Count);
      Plain.emplace(std::string_view(Rows.data(), Size), [=,
                                                          this](size_t Page) {
        uint64_t First = Page ? Words[Page] : (1 + Count) * sizeof(uint64_t),
                 End = Words[Page + 1], Offset = Page * PageSums::PageSize;
        if (First > End || End > Pages.Bytes.size())
          reportBadRow();
        Pages.verify(First, End - First);
        std::call_once(Filled[Page], [&] {
          expand(Pages.Bytes.substr(First, End - First),
                 Rows.subspan(Offset,
                              std::min(Size - Offset, PageSums::PageSize)));
        });
      });
    }
  };

  std::string Path;
  void *Address = MAP_FAILED;
  /// Holds a file that was read instead.
  std::unique_ptr<uint64_t[]> Copy;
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
    if (Address != MAP_FAILED && !Copy)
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
  if (Size >= SmallestMapped) {
    Mapped->Address =
        mmap(nullptr, Size, PROT_READ, MAP_PRIVATE, File.get(), 0);
  } else if (Size) {
    Mapped->Copy = std::make_unique_for_overwrite<uint64_t[]>(padded(Size) / 8);
    if (read(File.get(), Mapped->Copy.get(), Size) == ssize_t(Size))
      Mapped->Address = Mapped->Copy.get();
  }
  if (Mapped->Address == MAP_FAILED)
    throw DamagedFile("{} is empty or cannot be read", Mapped->Path);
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
  if (One.Place.Packed == Packing::No)
    return One.Pages;
  std::call_once(One.Unpacking, [&] {
    One.Place.Packed == Packing::Whole ? One.unpackWhole() : One.unpackLazily();
  });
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

  void store(std::string_view Name, std::string_view Bytes, Packing Packed) {
    std::vector<uint64_t> Sums(PageSums::pagesIn(Bytes.size()));
    for (size_t Page = 0; Page < Sums.size(); ++Page)
      Sums[Page] = sumOfPage(Bytes, Page);
    Directory.push_back({hashBytes(Name), hashBytes(bytesOf(Sums)), Size,
                         Bytes.size(), Packed});
    write(Bytes);
    write(std::string(padded(Size) - Size, '\0'));
    write(bytesOf(Sums));
  }
};

TableWriter::TableWriter(const fs::path &Path, std::string_view Format)
    : Self(new Output{{Path, Durability::Cache}, hashBytes(Format)}) {}

TableWriter::~TableWriter() = default;

void TableWriter::addBytes(std::string_view Name, std::string_view Bytes) {
  Self->store(Name, Bytes, Packing::No);
}

void TableWriter::packBytes(std::string_view Name, std::string_view Bytes) {
  Self->store(Name, compress(Bytes), Packing::Whole);
}

void TableWriter::packPages(std::string_view Name, std::string_view Bytes) {
  if (Bytes.empty())
    return addBytes(Name, Bytes);
  std::vector<std::string> Frames(PageSums::pagesIn(Bytes.size()));
  inParallel(Frames.size(), [&](size_t Page) {
    Frames[Page] =
        compress(Bytes.substr(Page * PageSums::PageSize, PageSums::PageSize));
  });
  std::vector<uint64_t> Words{Bytes.size()};
  uint64_t End = (1 + Frames.size()) * sizeof(uint64_t);
  for (const std::string &Frame : Frames)
    Words.push_back(End += Frame.size());
  std::string All(bytesOf(Words));
  All.reserve(End);
  for (std::string &Frame : Frames)
    All += std::exchange(Frame, {});
  Self->store(Name, All, Packing::ByPage);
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
