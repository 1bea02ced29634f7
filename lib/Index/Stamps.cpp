// Stamps are grouped by directory, so that the kernel walks each path once. A
// file that was missing is not looked for while its directory has not changed.
#include "kreach/Index/Stamps.h"
#include <algorithm>
#include <chrono>
#include <fcntl.h>
#include <future>
#include <llvm/ADT/StringMap.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Threading.h>
#include <map>
#include <sys/stat.h>

namespace kreach {
namespace {

/// Names are offsets of strings that end with a zero.
struct StampRow {
  int64_t Changed, Size;
  uint64_t Name;
};

struct DirectoryRow {
  /// -1 if it does not vouch for the missing files.
  int64_t Changed;
  uint64_t Name;
  Range Files, Missing;
};

std::pair<int64_t, int64_t> stampAt(int Directory, const char *Name) {
  struct stat Status{};
  if (fstatat(Directory, Name, &Status, AT_EMPTY_PATH) != 0)
    return {0, -1};
  return {Status.st_ctim.tv_sec * 1'000'000'000 + Status.st_ctim.tv_nsec,
          Status.st_size};
}

/// A link that leads nowhere counts.
bool hasEntry(llvm::StringRef Path) {
  struct stat Status{};
  return lstat(Path.str().c_str(), &Status) == 0;
}

/// A second change within one tick of a file system's clock would not show.
bool isSettled(int64_t Changed) {
  return std::chrono::system_clock::now().time_since_epoch() -
             std::chrono::nanoseconds(Changed) >
         std::chrono::seconds(2);
}

struct SavedStamps {
  const TableFile &File;
  Table<DirectoryRow> Directories =
      File.get<DirectoryRow>("stamps.directories");
  Table<StampRow> Rows = File.get<StampRow>("stamps");
  Table<char> Names = File.get<char>("stamps.names");

  const char *text(uint64_t Offset) const {
    if (Names[Names.size() - 1] || Offset >= Names.size())
      reportBadRow();
    return Names.begin() + Offset;
  }
  fs::path pathOf(const DirectoryRow &In, const StampRow &One) const {
    return fs::path(text(In.Name)) / text(One.Name);
  }

  void check(const DirectoryRow &In, std::vector<std::string> &Changed) const {
    Descriptor Open(open(text(In.Name), O_PATH | O_DIRECTORY | O_CLOEXEC));
    bool Vouches =
        !In.Missing.Count || stampAt(Open.get(), "").first == In.Changed;
    for (Range Some : {In.Files, Vouches ? Range() : In.Missing})
      for (const StampRow &One : Rows[Some])
        if (stampAt(Open.get(), text(One.Name)) !=
            std::pair(One.Changed, One.Size))
          Changed.push_back(pathOf(In, One));
  }
};

} // namespace

FileStamp FileStamp::of(const std::string &Path) {
  auto [Changed, Size] = Path.empty() ? std::pair<int64_t, int64_t>(0, -1)
                                      : stampAt(AT_FDCWD, Path.c_str());
  return {Path, Changed, Size};
}

void saveStamps(std::vector<FileStamp> Stamps, TableWriter &Out) {
  // Each goes under the nearest directory that exists.
  llvm::StringMap<bool> Exists;
  std::map<std::string_view, std::vector<const FileStamp *>> ByDirectory;
  for (FileStamp &One : Stamps) {
    if (!One.Path.starts_with('/'))
      One.Path = fs::absolute(One.Path);
    llvm::StringRef Directory = One.Path;
    do {
      Directory = llvm::sys::path::parent_path(Directory);
      if (auto [Known, IsNew] = Exists.try_emplace(Directory); IsNew)
        Known->second = Directory.empty() || isDirectory(Directory.str());
    } while (!Exists[Directory]);
    ByDirectory[Directory].push_back(&One);
  }

  std::vector<char> Names{0};
  auto AddName = [&](llvm::StringRef Name) -> uint64_t {
    uint32_t Offset = appendRows(Names, Name).First;
    Names.push_back(0);
    return Offset;
  };
  std::vector<DirectoryRow> Directories;
  std::vector<StampRow> Rows;
  for (const auto &[Directory, Files] : ByDirectory) {
    // The stamp comes first, so that a file which appears in between shows.
    int64_t Changed = FileStamp::of(std::string(Directory)).Changed;
    std::vector<StampRow> Checked, Missing;
    for (const FileStamp *One : Files) {
      llvm::StringRef Path = One->Path,
                      Name = Path.drop_front(Directory.size()).ltrim('/');
      bool IsMissing =
          *One == FileStamp{One->Path} &&
          !hasEntry(Path.drop_back(Name.size() - Name.split('/').first.size()));
      (IsMissing ? Missing : Checked)
          .push_back({One->Changed, One->Size, AddName(Name)});
    }
    Directories.push_back({isSettled(Changed) ? Changed : -1,
                           AddName(Directory), appendRows(Rows, Checked),
                           appendRows(Rows, Missing)});
  }
  Out.add("stamps.directories", Directories);
  Out.add("stamps", Rows);
  Out.add("stamps.names", Names);
}

std::vector<std::string> changedFiles(const TableFile &Saved) {
  constexpr unsigned MostThreads = 8, FewestForThread = 2000;
  const SavedStamps All{Saved};
  std::atomic<uint32_t> Next = 0;
  auto Check = [&] {
    std::vector<std::string> Changed;
    for (uint32_t Row; (Row = Next++) < All.Directories.size();)
      All.check(All.Directories[Row], Changed);
    return Changed;
  };
  // LLVM's pool would keep its size for an update that follows.
  std::vector<std::future<std::vector<std::string>>> Others;
  while (Others.size() + 1 <
         std::min({llvm::hardware_concurrency().compute_thread_count(),
                   MostThreads, All.Rows.size() / FewestForThread}))
    Others.push_back(std::async(Check));
  std::vector<std::string> Changed = Check();
  for (auto &One : Others)
    appendRows(Changed, One.get());
  std::ranges::sort(Changed);
  return Changed;
}

std::vector<fs::path> stampedFiles(const TableFile &Saved) {
  const SavedStamps All{Saved};
  std::vector<fs::path> Paths;
  for (const DirectoryRow &In : All.Directories)
    for (const StampRow &One : All.Rows[In.Files])
      if (One.Size >= 0)
        Paths.push_back(All.pathOf(In, One));
  return Paths;
}

} // namespace kreach
