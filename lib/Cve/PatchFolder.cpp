// A directory of patches, each matched to a CVE by what it says that it is.
#include "FixSource.h"
#include "kreach/Patch/Series.h"
#include "kreach/Support/Browse.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/Mail.h"
#include "kreach/Support/OneLine.h"
#include "kreach/Support/Regex.h"
#include "kreach/Support/Text.h"
#include <deque>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>
#include <map>

namespace kreach {
namespace {

constexpr size_t MaxFolderSize = 512 * MiB, CommitKeyLength = 12;

/// In lower case, without "[PATCH 1/2]" and its like.
std::string titleKey(std::string_view Subject) {
  static const Regex Tags(R"(^(?:\s*\[[^\]]*\])*\s*)");
  return llvm::StringRef(Tags.replace(oneLine(Subject), "")).lower();
}

class PatchFolder : public FixSource {
public:
  explicit PatchFolder(std::span<const CveRecord> Records) {
    for (const CveRecord &Record : Records)
      ++TitleUses[titleKey(Record.Title)];
  }

  void addFile(const fs::path &File, const std::string &Name) {
    static const Regex OwnCommit(R"((?m)^From ([0-9a-f]{40,64}) )"),
        Diff(R"((?m)^(?:@@ -\d|diff -))");
    std::string Text;
    try {
      Text = readText(File, MaxPatchSize);
    } catch (const InputError &Error) {
      Faults.emplace_back(Error.what());
      return file(Patches.emplace_back(KnownPatch{Name}), "", "");
    }
    Size += Text.size();
    if (Size > MaxFolderSize)
      throw InputError(
          "the patches up to {} are larger together than the limit "
          "of {} MiB",
          File.string(), MaxFolderSize / MiB);
    std::vector<std::string> Mails;
    forEachMail(Text, [&](std::string_view One) { Mails.emplace_back(One); });
    std::vector<std::string_view> Commits = OwnCommit.all(Text);
    for (auto [Row, Mail] : llvm::enumerate(Mails)) {
      KnownPatch Made{Name};
      try {
        PatchSeries Read = readPatches(Mail, Name);
        // In a series that is not whole, the other patches fix other bugs.
        if (Read.Report.IsPartial && Read.Report.Missing.empty())
          throw InputError("{} shows only part of a change", Name);
        Made.Parts = std::move(Read.Patches);
      } catch (const InputError &Error) {
        // A README, a series file or a cover letter is no fault.
        bool IsMeant = Diff.matches(Mail) ||
                       (Mails.size() == 1 && !Name.ends_with("letter.patch") &&
                        matchesAny({"*.patch", "*.diff"}, Name));
        if (!IsMeant)
          continue;
        Faults.emplace_back(Error.what());
      }
      file(Patches.emplace_back(std::move(Made)), Mail,
           Commits.size() == Mails.size() ? Commits[Row] : "");
    }
  }

  std::vector<const KnownPatch *>
  ofCommit(const std::string &Hash) const override {
    return lookUp(ByCommit, Hash.substr(0, CommitKeyLength));
  }

  std::vector<const KnownPatch *>
  ofRecord(const CveRecord &Record) const override {
    std::vector<const KnownPatch *> Named = lookUp(ByCve, Record.Id.text());
    std::string Title = titleKey(Record.Title);
    if (!Named.empty() || TitleUses.at(Title) > 1)
      return Named;
    Named = lookUp(ByTitle, Title);
    std::erase_if(Named, [&](const KnownPatch *One) {
      return llvm::none_of(One->Parts[0].Files, [&](const FileDiff &File) {
        return llvm::is_contained(Record.Files, File.path());
      });
    });
    return Named;
  }

  std::deque<KnownPatch> Patches;
  std::vector<std::string> Faults;

private:
  using Shelf = std::map<std::string, std::vector<const KnownPatch *>>;

  static std::vector<const KnownPatch *> lookUp(const Shelf &In,
                                                const std::string &Key) {
    auto Found = In.find(Key);
    return Found == In.end() ? std::vector<const KnownPatch *>()
                             : Found->second;
  }

  /// A commit or a CVE that the message only mentions does not count, and
  /// neither does the one in its Fixes: tag.
  void file(const KnownPatch &One, std::string_view Text,
            std::string_view OwnCommit) {
    static const Regex Upstream(
        R"((?im)^[ \t]*(?:\[ *upstream commit |\(cherry[ -]picked from commit |)"
        R"(git-commit: *|(?:origin|upstream-status):.*[/=\[])([0-9a-f]{12,64})\b)"),
        Stable(R"((?im)^[ \t]*commit ([0-9a-f]{12,64}) upstream\.?[ \t]*$)"),
        Shown(R"(\Acommit ([0-9a-f]{12,64})\b)"),
        Commit(R"((?i)(?:^|[^0-9a-z])([0-9a-f]{12,64})(?:[^0-9a-z]|$))"),
        Cve(R"((?i)(CVE-\d{4}-\d{4,9}))"), CveTag(R"((?im)^CVE: *(.*))"),
        DiffStart(R"((?m)^(diff -|--- ))");
    if (std::string_view Start = DiffStart.group(Text); !Start.empty())
      Text = Text.substr(0, Start.data() - Text.data());
    auto Put = [&](Shelf &Into, const std::string &Key) {
      if (!llvm::is_contained(Into[Key], &One))
        Into[Key].push_back(&One);
    };
    std::vector<std::string_view> Commits = Stable.all(Text);
    llvm::append_range(Commits, Upstream.all(Text));
    std::string Title = One.Parts.empty() ? "" : titleKey(One.Parts[0].Subject);
    // What says which commit it is, is no other with the same title.
    if (Commits.empty() && !Title.empty())
      Put(ByTitle, Title);
    // The name of a revert, and often its message, are those of what it undoes.
    if (Title.starts_with("revert ")) {
      Commits.resize(std::min<size_t>(Commits.size(), 1));
    } else {
      Commits.push_back(Commit.group(One.Name));
      for (std::string_view Line :
           {std::string_view(One.Name), CveTag.group(Text)})
        for (llvm::StringRef Id : Cve.all(Line))
          Put(ByCve, Id.upper());
    }
    Commits.insert(Commits.end(), {OwnCommit, Shown.group(Text)});
    for (llvm::StringRef Hash : Commits)
      if (!Hash.empty())
        Put(ByCommit, Hash.take_front(CommitKeyLength).lower());
  }

  size_t Size = 0;
  std::map<std::string, unsigned> TitleUses;
  Shelf ByCommit, ByCve, ByTitle;
};

} // namespace

std::unique_ptr<FixSource> readPatchFolder(const fs::path &Directory,
                                           std::span<const CveRecord> Records,
                                           std::vector<std::string> &Caveats) {
  std::vector<fs::path> Files;
  std::error_code Fault = walkTree(Directory, [&](TreeWalk &Entry) {
    if (Entry->path().filename().native().starts_with('.'))
      Entry.disable_recursion_pending();
    else if (isFile(Entry->path()))
      Files.push_back(Entry->path());
  });
  if (Fault)
    throw InputError("cannot read the patches in {}: {}", Directory.string(),
                     Fault.message());
  std::ranges::sort(Files, [](const fs::path &One, const fs::path &Other) {
    return llvm::StringRef(One.native()).compare_numeric(Other.native()) < 0;
  });
  auto Folder = std::make_unique<PatchFolder>(Records);
  for (const fs::path &File : Files)
    Folder->addFile(File, oneLine(File.lexically_relative(Directory).native()));
  if (Folder->Patches.empty())
    throw InputError("{} holds no patch, and no commit that the records name",
                     Directory.string());
  if (!Folder->Faults.empty())
    Caveats.push_back(fmt::format("{} cannot be used: {}",
                                  counted(Folder->Faults.size(), "patch file"),
                                  Folder->Faults[0]));
  return Folder;
}

} // namespace kreach
